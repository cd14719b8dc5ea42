#pragma once

#include "parcella/core/error.hpp"

namespace parcella {

/// Throws InputError unless the setting lies from `least` to `most`.
inline void check_range(std::string_view name, double value, double least, double most) {
  if (!(value >= least && value <= most)) fail("{} is {}; give {} to {}", name, value, least, most);
}

}  // namespace parcella
