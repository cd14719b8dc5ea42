#include "analysis/voxels.hpp"

#include <cmath>
#include <numbers>

#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/graph/neighbors.hpp"

namespace parcella {
namespace {

/// A ball of this radius, in cell spacings, that holds no cell is outside the tissue.
constexpr double kGapRadius = 2;

std::vector<double> distinct_heights(const Matrix<double>& points) {
  std::vector<double> heights(points.rows());
  for (std::size_t row = 0; row < points.rows(); ++row) heights[row] = points(row, 2);
  std::sort(heights.begin(), heights.end());
  heights.erase(std::unique(heights.begin(), heights.end()), heights.end());
  return heights;
}

Matrix<double> with_planes_apart(Matrix<double> points, const std::vector<double>& planes,
                                 double distance) {
  for (std::size_t row = 0; row < points.rows(); ++row) {
    const auto plane = std::lower_bound(planes.begin(), planes.end(), points(row, 2));
    points(row, 2) = distance * (plane - planes.begin());
  }
  return points;
}

/// The side of the square or cube that a typical cell has to itself.
double cell_spacing(const Matrix<double>& points, int dimensions) {
  constexpr std::size_t kProbes = 2000;
  constexpr std::size_t kNeighbors = 16;
  const auto probes = take_rows(points, Random(kDefaultSeed).sample(points.rows(), kProbes));
  const auto distances = nearest_positions(probes, points, kNeighbors + 1).distances;
  const double unit_ball = std::numbers::pi * (dimensions == 3 ? 4.0 / 3 : 1);
  std::vector<float> sides;
  for (std::size_t probe = 0; probe < distances.rows(); ++probe) {
    double room = 0;
    double cells = 0;
    for (std::size_t rank = 1; rank < distances.cols(); ++rank) {
      room += unit_ball * std::pow(double{distances(probe, rank)}, dimensions);
      cells += rank;
    }
    if (room > 0) sides.push_back(std::pow(room / cells, 1.0 / dimensions));
  }
  return sides.empty() ? 1 : median(std::move(sides));
}

std::pair<Point3, Point3> bounds_of(const Matrix<double>& points) {
  Point3 low = {points(0, 0), points(0, 1), points(0, 2)};
  Point3 high = low;
  for (std::size_t row = 0; row < points.rows(); ++row) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], points(row, axis));
      high[axis] = std::max(high[axis], points(row, axis));
    }
  }
  return {low, high};
}

/// The rows but for the few that lie far outside the rest, which would make the grid coarse.
std::vector<Index> without_strays(const Matrix<double>& points) {
  auto rows = first_indices(points.rows());
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Matrix<float> column(points.view().slice_cols(axis, axis + 1));
    const std::vector<float> values(column.flat().begin(), column.flat().end());
    const double low = quantile(values, 0.01);
    const double high = quantile(values, 0.99);
    std::erase_if(rows, [&](Index row) {
      return high > low && std::abs(values[row] - (low + high) / 2) > 1.5 * (high - low);
    });
  }
  return rows;
}

/// Empties the voxels within `radius` of `center`, both in voxels.
void carve(std::vector<Index>& cells, const Box& box, const Point3& center, double radius) {
  const auto range = [&](std::size_t axis, double reach) {
    return std::pair<long, long>(std::max(0.0, std::ceil(center[axis] - reach)),
                                 std::min(box.sides[axis] - 1.0, std::floor(center[axis] + reach)));
  };
  for (auto [z, last_z] = range(2, radius); z <= last_z; ++z) {
    for (auto [y, last_y] = range(1, radius); y <= last_y; ++y) {
      const double left = radius * radius - std::pow(y - center[1], 2) - std::pow(z - center[2], 2);
      if (left < 0) continue;
      const auto [first, last] = range(0, std::sqrt(left));
      std::fill_n(cells.begin() + z * box.stride(2) + y * box.stride(1) + first, last - first + 1,
                  -1);
    }
  }
}

}  // namespace

void blur(std::vector<float>& values, const Box& box) {
  std::vector<float> blurred(values.size());
  for (std::size_t axis = 0; axis < 3 && box.sides[axis] > 1; ++axis) {
    const std::size_t stride = box.stride(axis);
    for (std::size_t at = stride; at + stride < values.size(); ++at) {
      blurred[at] = 0.25F * (values[at - stride] + 2 * values[at] + values[at + stride]);
    }
    values.swap(blurred);
  }
}

Voxels::Voxels(const Matrix<double>& points, bool sections) : planes_(distinct_heights(points)) {
  if (planes_.size() < 2 || (!sections && planes_.size() > 2 * std::cbrt(points.rows()))) {
    planes_.clear();
    spacing_ = cell_spacing(points, 3);
    fill(points);
    return;
  }
  const auto [low, high] = bounds_of(points);
  const double out_of_reach = high[0] - low[0] + high[1] - low[1];
  spacing_ = cell_spacing(with_planes_apart(points, planes_, out_of_reach), 2);
  fill(with_planes_apart(points, planes_, spacing_));
}

void Voxels::lay_grid(const Matrix<double>& points) {
  constexpr std::size_t kFewCells = 5000;
  const double most = std::clamp(40.0 * points.rows(), 2e6, 3e7);
  const auto [low, high] = bounds_of(points);
  // Rounding the voxels off costs a small structure some of its volume, so few cells get finer
  // ones.
  step_ = spacing_ / (points.rows() <= kFewCells ? 4 : 2);
  while (true) {
    // Centres lie half a step off the lowest cells, so that whole voxels make up a section.
    const double margin = std::ceil(kGapRadius * spacing_ / step_) + 2.5;
    Point3 sides{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      origin_[axis] = low[axis] - margin * step_;
      sides[axis] = std::ceil((high[axis] - low[axis]) / step_ + 2 * margin) + 1;
    }
    if (sides[0] * sides[1] * sides[2] <= most) {
      std::copy(sides.begin(), sides.end(), box_.sides.begin());
      return;
    }
    step_ *= 1.1;
    if (step_ > kGapRadius * spacing_) {
      fail(
          "the cells of a 3D sample lie too far apart to measure its volume; make each piece of "
          "tissue a sample, or use --layout cells");
    }
  }
}

void Voxels::fill(const Matrix<double>& all) {
  constexpr std::size_t kChunk = 1 << 21;
  const auto kept = without_strays(all);
  const auto points = take_rows(all, kept);
  lay_grid(points);
  cells_.assign(box_.size(), -1);
  const double gap = kGapRadius * spacing_;
  std::vector<std::pair<std::size_t, double>> shore;  // The voxels just outside, and their reach.
  for (std::size_t first = 0; first < cells_.size(); first += kChunk) {
    Matrix<double> centers(std::min(kChunk, cells_.size() - first), 3);
    for (std::size_t i = 0; i < centers.rows(); ++i) {
      const Point3 place = box_.place_of(first + i);
      for (const int axis : {0, 1, 2}) centers(i, axis) = origin_[axis] + step_ * place[axis];
    }
    const Neighbors nearest = nearest_positions(centers, points, 1);
    for (std::size_t i = 0; i < centers.rows(); ++i) {
      const double distance = nearest.distances(i, 0);
      if (distance <= gap) {
        cells_[first + i] = kept[nearest.indices(i, 0)];
      } else if (distance <= gap + 1.5 * step_) {
        shore.emplace_back(first + i, distance - spacing_ / 2);
      }
    }
  }
  check_interrupt();
  for (const auto& [voxel, reach] : shore) carve(cells_, box_, box_.place_of(voxel), reach / step_);
}

Point3 Voxels::position(const Point3& place) const {
  Point3 point{};
  for (const int axis : {0, 1, 2}) point[axis] = origin_[axis] + step_ * place[axis];
  if (planes_.empty()) return point;
  const double height = point[2] / spacing_;
  const auto below = static_cast<std::size_t>(std::clamp(height, 0.0, planes_.size() - 2.0));
  point[2] = std::lerp(planes_[below], planes_[below + 1], height - below);
  return point;
}

double Voxels::volume(std::size_t voxel) const {
  const double z = box_.place_of(voxel)[2];
  return step_ * step_ * (position({0, 0, z + 0.5})[2] - position({0, 0, z - 0.5})[2]);
}

}  // namespace parcella
