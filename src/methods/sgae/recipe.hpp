#pragma once

#include <optional>
#include <vector>

#include "methods/sgae/formulas.hpp"

namespace parcella::autoencoder {

// A run's settings once the variant, the aim, the data and the user have decided them all. The
// values here are the paper's, or usual ones where it gives none. plan.cpp has our own.

/// How the two views see the graph.
struct ViewSettings {
  Normalization normalization;
  /// If not, only the last layer mixes cells, and the others describe each cell alone.
  bool convolves_hidden = true;
  int pruned_rounds = 1;
  int diffusion_rounds = 6;  ///< With 0, as many as in the pruned view, and no teleport.
  double teleport = 0.2;
  double edge_removal = 0.1;
  /// Edges less alike than this are removed. Without it, the share `edge_removal` sets it.
  std::optional<float> floor;
};

/// How features and the spatial graph become the network's input.
struct InputSettings {
  /// Whether each cell is centred and scaled to unit length, so that a few outliers cannot claim a
  /// cluster, and the whole then to unit variance.
  bool standardizes = false;
  /// Whether a cell is joined only to the most alike cells around it.
  bool joins_alike = false;
  double cross_weight = 0;  ///< For an edge between two pre-clusters.
  std::size_t preclusters = 1;
};

/// The network and its training. See SgaeModelOptions.
struct Recipe {
  std::vector<int> hidden = {128, 256};
  int latent = 20;
  bool mirrors_encoder = true;  ///< If not, the decoder is one linear map of each cell.
  ViewSettings views;
  double noise = 0.1;
  double masked_share = 0;

  double reconstruction_weight = 1;
  double adjacency_weight = 1;
  double cell_redundancy_weight = 1;
  double feature_redundancy_weight = 1;
  double guidance_weight = 1;

  double learning_rate = 2e-3;
  /// Each step shrinks the layers by this times the rate, as in AdamW. It clears out the random
  /// start from directions that the loss does not use, which a mixture would take for signal.
  double weight_decay = 0;
  int steps = 100;
  int guided_steps = 50;
  double tolerance = 0;
  int batch_cells = 8192;
};

}  // namespace parcella::autoencoder
