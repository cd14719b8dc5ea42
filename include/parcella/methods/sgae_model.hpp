#pragma once

#include <vector>

#include "parcella/core/options.hpp"

namespace parcella {

/// The Siamese graph autoencoder and its training. A part is off where its setting is 0.
struct SgaeModelOptions {
  std::vector<int> hidden = {128, 256};  ///< The encoder's widths; the decoder mirrors them.
  int latent = 20;                       ///< The embedding's width.

  double noise = 0.1;         ///< The deviation of the factor on each input value.
  double edge_removal = 0.1;  ///< The share of edges, the least alike, that the first view lacks.
  double teleport = 0.2;      ///< PageRank's α in the second view.
  int diffusion_rounds = 6;   ///< PageRank's rounds. With 0, the second view sees the plain graph.

  double reconstruction_weight = 1;
  double adjacency_weight = 1;
  double cell_redundancy_weight = 0.1;
  double feature_redundancy_weight = 0.1;
  double guidance_weight = 1;

  double learning_rate = 2e-3;
  int steps = 100;        ///< The most steps of pretraining.
  int guided_steps = 50;  ///< The most steps with clustering guidance.
  double tolerance =
      0.01;                ///< A phase ends once ten steps change its loss by less than this share.
  int batch_cells = 8192;  ///< Larger tissues are trained on this many cells a step, in tiles.
};

OptionTable options_of(SgaeModelOptions& options);

}  // namespace parcella
