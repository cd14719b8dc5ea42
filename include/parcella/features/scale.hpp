#pragma once

#include "parcella/features/factors.hpp"

namespace parcella {

inline constexpr int kLongestScale = 32;

/// The rounds of diffusion, up to kLongestScale, that best predict hidden cells from the others.
int choose_scale(const SpatialFactors& factors, const Graph& graph);

}  // namespace parcella
