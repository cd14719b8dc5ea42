#include "methods/sgae/labels.hpp"
#include "parcella/core/error.hpp"
#include "parcella/methods/sgae.hpp"

namespace parcella {

OptionTable options_of(SgaeModelOptions& options) {
  constexpr Range kWeight{0, 1e6};
  return in_group(
      "SGAE model",
      {
          {"hidden", &options.hidden, "The widths of the encoder's hidden layers", {{1, 4096}}},
          {"latent", &options.latent, "The width of the embedding", {{1, 256}}},
          {"noise", &options.noise, "The deviation of the factor on each input value", {{0, 10}}},
          {"masked_share",
           &options.masked_share,
           "The share of cells that each step hides, and predicts from their neighbours",
           {{0, 0.9}}},
          {"edge_removal",
           &options.edge_removal,
           "The share of edges that the first view lacks",
           {{0, 1}}},
          {"teleport", &options.teleport, "PageRank's alpha in the second view", {{0, 1}}},
          {"diffusion_rounds",
           &options.diffusion_rounds,
           "The rounds of diffusion in the second view",
           {{0, 100}}},
          {"reconstruction_weight",
           &options.reconstruction_weight,
           "Of rebuilding the features",
           {kWeight}},
          {"adjacency_weight", &options.adjacency_weight, "Of rebuilding the graph", {kWeight}},
          {"cell_redundancy_weight",
           &options.cell_redundancy_weight,
           "Of keeping cells apart",
           {kWeight}},
          {"feature_redundancy_weight",
           &options.feature_redundancy_weight,
           "Of keeping the embedding's columns apart",
           {kWeight}},
          {"guidance_weight", &options.guidance_weight, "Of sharpening the clusters", {kWeight}},
          {"learning_rate", &options.learning_rate, "Adam's step size", {kPositive}},
          {"weight_decay", &options.weight_decay, "AdamW's weight decay", {kWeight}},
          {"steps",
           &options.steps,
           "The most steps of pretraining: 100 by default; 0 leaves the network untrained",
           {{0, 1e6}}},
          {"guided_steps",
           &options.guided_steps,
           "The most steps with clustering guidance: none by default, and 50 in the paper",
           {{0, 1e6}}},
          {"tolerance",
           &options.tolerance,
           "Stop once ten steps change the loss by less than this share",
           {{0, 1}}},
          {"batch_cells",
           &options.batch_cells,
           "Cells per step; larger tissues are trained in tiles",
           {{256, 1e6}}},
      });
}

OptionTable options_of(SgaeOptions& options) {
  return in_group(
             "SGAE",
             {
                 domain_counts_option(options.n_domains),
                 {"variant", &options.variant,
                  "Whose choices fill the options that are not given: Parcella's, or the paper's"},
                 {"aim", &options.aim,
                  "What the groups should be: domains, or cell types informed by their "
                  "surroundings"},
                 {"clustering", &options.clustering,
                  "How the embedding becomes labels. By default a mixture; in the paper, k-means"},
                 {"refine", &options.refine, "Give cells their neighbours' majority label"},
                 {"reach",
                  &options.reach,
                  "How far the encoder looks, in rounds of diffusion. For domains it comes "
                  "from the data",
                  {{0, 1000}}},
                 {"spatial_factors", &options.spatial_factors,
                  "For domains, learn what neighbours share by hiding cells, and not each cell's "
                  "own features"},
                 {"cross_weight",
                  &options.cross_weight,
                  "The weight of edges between pre-clusters, from 0 (cut) to 1",
                  {{0, 1}}},
                 {"preclusters",
                  &options.preclusters,
                  "How many pre-clusters stand in for cell types",
                  {{1, 1000}, "n_preclusters"}},
             }) +
         options_of(options.model);
}

Clustering clustering_of(const SgaeOptions& options) {
  if (options.clustering != Clustering::automatic) return options.clustering;
  return options.variant == Variant::paper ? Clustering::kmeans : Clustering::mixture;
}

void check_options(const SgaeOptions& options) {
  constexpr std::size_t kMostLayers = 8;
  check_ranges(options);
  for (const int count : options.n_domains) {
    if (clustering_of(options) != Clustering::mixture || count <= autoencoder::kMostMixtureGroups)
      continue;
    fail("`n_domains` is {}, but the mixture makes at most {}; add `clustering=kmeans`", count,
         autoencoder::kMostMixtureGroups);
  }
  if (options.model.hidden.size() > kMostLayers) {
    fail("`hidden` has {} widths; give up to {}", options.model.hidden.size(), kMostLayers);
  }
}

}  // namespace parcella
