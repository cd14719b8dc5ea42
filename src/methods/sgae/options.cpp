#include "core/check_range.hpp"
#include "methods/sgae/labels.hpp"
#include "parcella/methods/sgae.hpp"

namespace parcella {

void check_options(const SgaeOptions& options) {
  constexpr int kMostWidth = 4096;
  constexpr int kMostSteps = 1'000'000;
  constexpr double kMostWeight = 1e6;
  for (const int count : options.n_domains) {
    if (options.clustering != Clustering::mixture || count <= autoencoder::kMostMixtureGroups)
      continue;
    fail("-k (n_domains) is {}, but the mixture makes at most {}; add --clustering kmeans", count,
         autoencoder::kMostMixtureGroups);
  }
  check_range("--reach", options.reach.value_or(0), 0, 1000);
  check_range("--cross-weight", options.cross_weight.value_or(1), 0, 1);
  check_range("--preclusters", options.preclusters, 1, 1000);

  const SgaeModelOptions& model = options.model;
  check_range("the length of --hidden", static_cast<double>(model.hidden.size()), 0, 8);
  for (const int width : model.hidden) check_range("a width in --hidden", width, 1, kMostWidth);
  check_range("--latent", model.latent, 1, 256);
  check_range("--noise", model.noise, 0, 10);
  check_range("--edge-removal", model.edge_removal, 0, 1);
  check_range("--teleport", model.teleport, 0, 1);
  check_range("--diffusion-rounds", model.diffusion_rounds, 0, 100);
  check_range("--reconstruction-weight", model.reconstruction_weight, 0, kMostWeight);
  check_range("--adjacency-weight", model.adjacency_weight, 0, kMostWeight);
  check_range("--cell-redundancy-weight", model.cell_redundancy_weight, 0, kMostWeight);
  check_range("--feature-redundancy-weight", model.feature_redundancy_weight, 0, kMostWeight);
  check_range("--guidance-weight", model.guidance_weight, 0, kMostWeight);
  if (!(model.learning_rate > 0)) {
    fail("--learning-rate is {}; give a rate above 0", model.learning_rate);
  }
  check_range("--steps", model.steps, 1, kMostSteps);
  check_range("--guided-steps", model.guided_steps, 0, kMostSteps);
  check_range("--tolerance", model.tolerance, 0, 1);
  check_range("--batch-cells", model.batch_cells, 256, kMostSteps);
}

}  // namespace parcella
