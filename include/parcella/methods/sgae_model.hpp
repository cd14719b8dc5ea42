#pragma once

#include <optional>
#include <vector>

#include "parcella/core/options.hpp"

namespace parcella {

/// The Siamese graph autoencoder and its training. A part is off where its setting is 0. What is
/// left unset follows the variant and the aim; docs/sgae.md lists those values.
struct SgaeModelOptions {
  std::vector<int> hidden;    ///< The encoder's hidden widths.
  std::optional<int> latent;  ///< The embedding's width. Too wide, and it keeps the input's noise.

  double noise = 0.1;  ///< The deviation of the factor on each input value.
  /// The share of cells that each step hides, and predicts from their neighbours. With 0, every
  /// cell rebuilds itself, and the embedding keeps what is particular to single cells.
  std::optional<double> masked_share;
  double edge_removal = 0.1;  ///< The share of edges, the least alike, that the first view lacks.
  std::optional<double> teleport;  ///< PageRank's α in the second view.
  /// The second view's rounds. With 0, it sees the graph as the first does, but with all edges.
  std::optional<int> diffusion_rounds;

  double reconstruction_weight = 1;
  std::optional<double> adjacency_weight;
  std::optional<double> cell_redundancy_weight;
  std::optional<double> feature_redundancy_weight;
  double guidance_weight = 1;

  std::optional<double> learning_rate;
  std::optional<double> weight_decay;  ///< As in AdamW.
  std::optional<int> steps;            ///< The most steps of pretraining.
  std::optional<int> guided_steps;     ///< The most steps with clustering guidance.
  double tolerance = 0;    ///< A phase ends once ten steps change its loss by less than this share.
  int batch_cells = 8192;  ///< Larger tissues are trained on this many cells a step, in tiles.
};

OptionTable options_of(SgaeModelOptions& options);

}  // namespace parcella
