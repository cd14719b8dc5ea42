#pragma once

#include "analysis/plane.hpp"

namespace parcella::plane {

struct Motion {
  bool flipped = false;  ///< Whether x is negated first.
  double angle = 0;      ///< In radians, about the origin.
  Point shift{};

  void apply(std::vector<Point>& points) const;
};

/// The assigned cells of a section; at least one.
struct Section {
  std::vector<Point> points;
  std::vector<Index> domains;
};

/// The motion of `moving` under which the two sections' domains overlap most. It needs no first
/// guess: all angles are tried on a coarse map, and the best are refined on finer ones.
Motion fit_rigid(const Section& moving, const Section& fixed, std::size_t domain_count, bool flips);

}  // namespace parcella::plane
