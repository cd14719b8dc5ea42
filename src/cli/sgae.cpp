#include "parcella/methods/sgae.hpp"

#include "cli/commands.hpp"
#include "cli/method_command.hpp"

namespace parcella::cli {
namespace {

std::vector<Option> model_options(SgaeModelOptions& model) {
  return {
      {"--hidden", &model.hidden, "The widths of the encoder's hidden layers"},
      {"--latent", &model.latent, "The width of the embedding"},
      {"--noise", &model.noise, "The deviation of the factor on each input value"},
      {"--edge-removal", &model.edge_removal, "The share of edges that the first view lacks"},
      {"--teleport", &model.teleport, "PageRank's alpha in the second view"},
      {"--diffusion-rounds", &model.diffusion_rounds, "PageRank's rounds; 0 switches it off"},
      {"--reconstruction-weight", &model.reconstruction_weight, "Of rebuilding the features"},
      {"--adjacency-weight", &model.adjacency_weight, "Of rebuilding the graph"},
      {"--cell-redundancy-weight", &model.cell_redundancy_weight, "Of keeping cells apart"},
      {"--feature-redundancy-weight", &model.feature_redundancy_weight,
       "Of keeping the embedding's columns apart"},
      {"--guidance-weight", &model.guidance_weight, "Of sharpening the clusters"},
      {"--learning-rate", &model.learning_rate, "Adam's step size"},
      {"--steps", &model.steps, "The most steps of pretraining"},
      {"--guided-steps", &model.guided_steps, "The most steps with clustering guidance"},
      {"--tolerance", &model.tolerance,
       "Stop once ten steps change the loss by less than this share"},
      {"--batch-cells", &model.batch_cells, "Cells per step; larger tissues are trained in tiles"}};
}

}  // namespace

Command sgae_command() {
  const auto settings = std::make_shared<MethodSettings>();
  settings->tissue.extra_bytes = kSgaeExtraBytes;
  const auto options = std::make_shared<SgaeOptions>();
  Command command = method_command(
      "sgae", "Find domains or cell types with a Siamese graph autoencoder", settings,
      [=](const Dataset& dataset, Journal& journal) {
        return sgae(prepare_tissue(dataset, settings->tissue, journal), *options,
                    settings->tissue.seed, journal);
      },
      [=] { check_options(*options); });
  command.add(
      {{"-k,--n-domains", &options->n_domains, kDomainCountHelp},
       {"--aim", choice(options->aim), "What the groups should be"},
       {"--clustering", choice(options->clustering), "How the embedding becomes labels"},
       {"--refine", &options->refine, "Give cells their neighbours' majority label"},
       {"--reach", &options->reach, "How far the encoder looks, in rounds of diffusion"},
       {"!--no-spatial-factors", &options->spatial_factors,
        "For domains, train on the features themselves"},
       {"--cross-weight", &options->cross_weight,
        "The weight of edges between pre-clusters, 0 to 1"},
       {"--preclusters", &options->preclusters, "How many pre-clusters stand in for cell types"}},
      "SGAE");
  command.add(model_options(options->model), "SGAE model");
  return command;
}

}  // namespace parcella::cli
