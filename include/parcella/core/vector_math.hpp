#pragma once

#include <span>

namespace parcella {

void apply_asinh(std::span<float> values);

/// exp(−√x) of squared distances x. Those that rounding has made negative count as 0.
void apply_laplacian_kernel(std::span<float> values);

}  // namespace parcella
