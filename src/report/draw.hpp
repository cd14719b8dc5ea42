#pragma once

#include <array>
#include <cmath>
#include <numeric>

#include "parcella/core/random.hpp"
#include "parcella/core/statistics.hpp"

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

/// quotas[g] rows with the code g, at random but the same each time: group by group, ascending.
inline std::vector<Index> draw_by_group(std::span<const Index> codes,
                                        std::vector<std::size_t> quotas) {
  auto left = count_labels(codes);
  std::vector<std::size_t> ends(quotas.size());
  std::partial_sum(quotas.begin(), quotas.end(), ends.begin());
  std::vector<Index> drawn(ends.empty() ? 0 : ends.back());
  Random random(kDefaultSeed);
  for (std::size_t row = 0; row < codes.size(); ++row) {
    const Index group = codes[row];
    if (group < 0 || random.below(left[group]--) >= quotas[group]) continue;
    drawn[ends[group] - quotas[group]--] = static_cast<Index>(row);
  }
  return drawn;
}

}  // namespace parcella
