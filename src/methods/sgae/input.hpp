#pragma once

#include "parcella/core/graph.hpp"
#include "parcella/core/random.hpp"

namespace parcella::autoencoder {

/// The network's view of a tissue.
struct Input {
  Matrix<float> features;
  Graph graph;        ///< With weights.
  double mixing = 1;  ///< As in normalized_adjacency.
};

/// From a tissue's features and spatial graph to the network's input. Each cell is centred and
/// scaled to unit length, so that a few outliers cannot claim a cluster. It is then projected,
/// smoothed if the network alone would not reach far enough, and standardised.
struct InputTransform {
  Matrix<float> center;       ///< One row.
  Matrix<float> loadings;     ///< Features × the network's inputs.
  Matrix<float> offset;       ///< One row, taken from the projection.
  Matrix<float> preclusters;  ///< Their centres, among the cells at unit length.
  double cross_weight = 1;    ///< For an edge between two pre-clusters.
  double mixing = 1;
  int smoothing_rounds = 0;
  double gain = 1;
};

struct InputOptions {
  Matrix<float> loadings;  ///< Empty keeps the features as they are.
  double reach = 1;        ///< Rounds of diffusion that suit the tissue.
  double cross_weight = 1;
  std::size_t preclusters = 1;
};

/// Sets `transform` from the tissue, and returns what apply_transform would.
Input fit_transform(InputTransform& transform, const Matrix<float>& features, const Graph& spatial,
                    InputOptions options, Seed seed);

Input apply_transform(const InputTransform& transform, const Matrix<float>& features,
                      const Graph& spatial);

}  // namespace parcella::autoencoder
