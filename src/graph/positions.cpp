#include "parcella/graph/positions.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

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
  for (std::size_t i = 0; i < coordinates.rows(); ++i) {
    for (std::size_t axis = 0; axis < snapped.points.cols(); ++axis) {
      snapped.points(i, axis) = std::rint((coordinates(i, axis) - low[axis]) / snapped.step);
    }
  }
  return snapped;
}

std::vector<std::uint64_t> curve_places(const Matrix<double>& snapped) {
  constexpr std::uint64_t kLargest = (1 << kBits) - 1;
  std::vector<std::uint64_t> places(snapped.rows());
  for (std::size_t i = 0; i < snapped.rows(); ++i) {
    for (std::size_t axis = 0; axis < snapped.cols(); ++axis) {
      const auto position = std::min(static_cast<std::uint64_t>(snapped(i, axis)), kLargest);
      places[i] |= spread_bits(position >> (kBits - kCurveBits)) << axis;
    }
  }
  return places;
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
