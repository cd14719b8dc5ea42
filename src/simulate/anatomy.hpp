#pragma once

#include "parcella/simulate/simulate.hpp"

namespace parcella {

/// Where one simulated sample's cells lie, and in which domain.
struct Anatomy {
  Matrix<double> positions;  ///< In µm.
  std::vector<Index> domains;
};

inline bool has_spots(const SimulationOptions& options) {
  return options.layout == Layout::hexagonal || options.layout == Layout::square;
}

Anatomy simulate_anatomy(const SimulationOptions& options, bool diseased, Random& random);

}  // namespace parcella
