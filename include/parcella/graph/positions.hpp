#pragma once

#include <functional>
#include <vector>

#include "parcella/core/matrix.hpp"

namespace parcella {

/// Positions as whole numbers from 0 to 2^26 across the longest axis. They are the same in any
/// unit, and geometry on them can be exact. A z that never changes is dropped.
struct SnappedPositions {
  Matrix<double> points;
  double step = 0;  ///< Coordinate units per whole number.
};

SnappedPositions snap_positions(const Matrix<double>& coordinates);

/// Each snapped point's place along a Z-order curve. Near places are near in space.
std::vector<std::uint64_t> curve_places(const Matrix<double>& snapped);

/// The rows in order along that curve. `comes_first` orders those at one place.
std::vector<Index> curve_order(
    const Matrix<double>& coordinates,
    const std::function<bool(Index, Index)>& comes_first = std::less<>());

/// For each snapped point, the first row that has its position.
std::vector<Index> first_at_position(const Matrix<double>& snapped);

double distance_between(const Matrix<double>& points, Index a, Index b);

}  // namespace parcella
