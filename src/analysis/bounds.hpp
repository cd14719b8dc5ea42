#pragma once

#include <array>

#include "parcella/core/matrix.hpp"

namespace parcella {

struct Interval {
  double low = 0;
  double high = 0;

  double length() const { return high - low; }
};

/// Along x, y and z. An axis that is missing runs from 0 to 0.
inline std::array<Interval, 3> bounds_of(const Matrix<double>& points) {
  std::array<Interval, 3> bounds;
  for (std::size_t row = 0; row < points.rows(); ++row) {
    for (std::size_t axis = 0; axis < std::min(points.cols(), bounds.size()); ++axis) {
      const double at = points(row, axis);
      const auto [low, high] = row == 0 ? Interval{at, at} : bounds[axis];
      bounds[axis] = {std::min(low, at), std::max(high, at)};
    }
  }
  return bounds;
}

}  // namespace parcella
