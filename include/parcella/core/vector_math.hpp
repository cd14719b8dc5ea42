#pragma once

#include <span>

namespace parcella {

void apply_asinh(std::span<float> values);

}  // namespace parcella
