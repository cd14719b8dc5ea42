#include "parcella/graph/positions.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

constexpr int kBits = 26;
constexpr int kCurveBits = 21;

/// Puts two zero bits between the lowest 21 bits.
std::uint64_t spread_bits(std::uint64_t x) {
  x = (x | x << 32) & 0x1f00000000ffff;
  x = (x | x << 16) & 0x1f0000ff0000ff;
  x = (x | x << 8) & 0x100f00f00f00f00f;
  x = (x | x << 4) & 0x10c30c30c30c30c3;
  return (x | x << 2) & 0x1249249249249249;
}

}  // namespace

SnappedPositions snap_positions(const Matrix<double>& coordinates) {
  std::array<double, 3> low{};
  std::array<double, 3> extent{};
  for (std::size_t axis = 0; axis < coordinates.cols() && !coordinates.empty(); ++axis) {
    double high = low[axis] = coordinates(0, axis);
    for (std::size_t i = 0; i < coordinates.rows(); ++i) {
      low[axis] = std::min(low[axis], coordinates(i, axis));
      high = std::max(high, coordinates(i, axis));
    }
    extent[axis] = high - low[axis];
  }
  const double longest = *std::max_element(extent.begin(), extent.end());
  SnappedPositions snapped{Matrix<double>(coordinates.rows(), extent[2] > 0 ? 3 : 2),
                           std::ldexp(longest > 0 ? longest : 1, -kBits)};
  const auto snap = [&](std::size_t i) {
    for (std::size_t axis = 0; axis < snapped.points.cols(); ++axis) {
      snapped.points(i, axis) = std::rint((coordinates(i, axis) - low[axis]) / snapped.step);
    }
  };
  parallel_for(coordinates.rows(), snap, 8 * kCellBlock);
  return snapped;
}

std::vector<std::uint64_t> curve_places(const Matrix<double>& snapped) {
  constexpr std::uint64_t kLargest = (1 << kBits) - 1;
  std::vector<std::uint64_t> places(snapped.rows());
  const auto place = [&](std::size_t i) {
    for (std::size_t axis = 0; axis < snapped.cols(); ++axis) {
      const auto position = std::min(static_cast<std::uint64_t>(snapped(i, axis)), kLargest);
      places[i] |= spread_bits(position >> (kBits - kCurveBits)) << axis;
    }
  };
  parallel_for(snapped.rows(), place, 8 * kCellBlock);
  return places;
}

std::vector<Index> curve_order(const Matrix<double>& coordinates,
                               const std::function<bool(Index, Index)>& comes_first) {
  const auto places = curve_places(snap_positions(coordinates).points);
  // The leading bits deal the points into stretches of the curve, which are sorted in parallel.
  const int bits = 3 * std::min(5, static_cast<int>(std::bit_width(places.size() / 1000) / 2));
  const auto stretch_of = [&](std::size_t i) { return places[i] >> (3 * kCurveBits - bits); };
  std::vector<std::size_t> starts((std::size_t{1} << bits) + 2);
  for (std::size_t i = 0; i < places.size(); ++i) ++starts[stretch_of(i) + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Index> order(places.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    order[starts[stretch_of(i) + 1]++] = static_cast<Index>(i);
  }
  parallel_for(starts.size() - 2, [&](std::size_t stretch) {
    const auto rows =
        std::span(order).subspan(starts[stretch], starts[stretch + 1] - starts[stretch]);
    std::vector<std::pair<std::uint64_t, Index>> placed(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) placed[i] = {places[rows[i]], rows[i]};
    std::sort(placed.begin(), placed.end(), [&](const auto& a, const auto& b) {
      return a.first != b.first ? a.first < b.first : comes_first(a.second, b.second);
    });
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = placed[i].second;
  });
  return order;
}

std::vector<Index> first_at_position(const Matrix<double>& snapped) {
  std::vector<Index> slots(std::bit_ceil(2 * snapped.rows() + 1), -1);
  std::vector<Index> first(snapped.rows());
  for (std::size_t i = 0; i < snapped.rows(); ++i) {
    const auto position = snapped.row(i);
    std::uint64_t hash = 0;
    for (const double value : position) {
      hash = (hash + static_cast<std::uint64_t>(value)) * 0x9e3779b97f4a7c15;
      hash ^= hash >> 32;
    }
    std::size_t slot = hash & (slots.size() - 1);
    while (slots[slot] >= 0 &&
           !std::equal(position.begin(), position.end(), snapped.row(slots[slot]).begin())) {
      slot = (slot + 1) & (slots.size() - 1);
    }
    if (slots[slot] < 0) slots[slot] = static_cast<Index>(i);
    first[i] = slots[slot];
  }
  return first;
}

double distance_between(const Matrix<double>& points, Index a, Index b) {
  double sum = 0;
  for (std::size_t axis = 0; axis < points.cols(); ++axis) {
    const double difference = points(a, axis) - points(b, axis);
    sum += difference * difference;
  }
  return std::sqrt(sum);
}

}  // namespace parcella
