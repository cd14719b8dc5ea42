#pragma once

#include "methods/sgae/recipe.hpp"
#include "parcella/core/graph.hpp"

namespace parcella::autoencoder {

/// The network's view of a tissue.
struct Input {
  Matrix<float> features;
  Graph graph;  ///< With weights, all above 0.
};

/// From a tissue's features and spatial graph to the network's input.
struct InputTransform {
  InputSettings settings;
  Matrix<float> center;       ///< One row, taken off first.
  Matrix<float> preclusters;  ///< Their centres, at the stage before `offset`.
  Matrix<float> offset;       ///< One row, taken off last, before all is multiplied by `gain`.
  double gain = 1;

  // Only encoders of version 1 project their input and smooth it.
  Matrix<float> loadings;
  int smoothing_rounds = 0;
};

/// Sets `transform` from the tissue, and returns what apply_transform would.
Input fit_transform(InputTransform& transform, const Matrix<float>& features, const Graph& spatial,
                    const InputSettings& settings, Seed seed);

Input apply_transform(const InputTransform& transform, const Matrix<float>& features,
                      const Graph& spatial);

}  // namespace parcella::autoencoder
