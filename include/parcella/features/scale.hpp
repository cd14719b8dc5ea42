#pragma once

#include "parcella/features/factors.hpp"

namespace parcella {

inline constexpr int kLongestScale = 32;

/// The rounds of diffusion, up to kLongestScale, that best predict hidden cells from the others.
int choose_scale(const SpatialFactors& factors, const Graph& graph);

/// Cells that were hidden, an eighth at a time, while the others were smoothed.
struct HiddenCells {
  Matrix<float> own;        ///< Their factors.
  Matrix<float> predicted;  ///< What the cells around them say, which owes nothing to `own`.
};

HiddenCells predict_hidden(const SpatialFactors& factors, const Graph& graph, int rounds);

}  // namespace parcella
