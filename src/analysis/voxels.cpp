#include "analysis/voxels.hpp"

#include <cmath>
#include <numbers>

#include "analysis/bounds.hpp"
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

/// The first and last voxel along an axis that lie within `reach` of `center`.
std::pair<long, long> range_of(const Box& box, std::size_t axis, const Point3& center,
                               double reach) {
  return {std::max(0.0, std::ceil(center[axis] - reach)),
          std::min(box.sides[axis] - 1.0, std::floor(center[axis] + reach))};
}

/// Calls visit(y, first x, last x, the row's squared distance) for the rows of level `z` that pass
/// through a ball. All is in voxels.
template <class Visit>
void for_each_chord(const Box& box, const Point3& center, double radius, long z, Visit&& visit) {
  for (auto [y, last_y] = range_of(box, 1, center, radius); y <= last_y; ++y) {
    const double away = std::pow(y - center[1], 2) + std::pow(z - center[2], 2);
    if (away > radius * radius) continue;
    const auto [first, last] = range_of(box, 0, center, std::sqrt(radius * radius - away));
    visit(y, first, last, away);
  }
}

/// Space that holds no cell, in voxels.
struct Ball {
  Point3 center;
  double radius;
};

void carve(std::vector<Index>& cells, const Box& box, const Ball& ball) {
  for (auto [level, top] = range_of(box, 2, ball.center, ball.radius); level <= top; ++level) {
    Index* row = &cells[level * box.stride(2)];
    for_each_chord(box, ball.center, ball.radius, level,
                   [&](long y, long first, long last, double) {
                     std::fill_n(row + y * box.stride(1) + first, last - first + 1, -1);
                   });
  }
}

/// A cell at its place in the box.
struct Site {
  Point3 place;
  Index row;
};

/// Gives each voxel of level `z` its nearest site within `reach`, and returns the squared
/// distances. `sites` ascend in z. Few voxels are that near a cell, which beats a search per voxel.
std::vector<float> claim_level(const std::vector<Site>& sites, const Box& box, long z, double reach,
                               Index* owners) {
  std::vector<float> squares(box.stride(2), INFINITY);
  const auto is_below = [&](const Site& site) { return site.place[2] < z - reach; };
  for (auto site = std::partition_point(sites.begin(), sites.end(), is_below);
       site != sites.end() && site->place[2] <= z + reach; ++site) {
    for_each_chord(box, site->place, reach, z, [&](long y, long first, long last, double away) {
      for (long x = first, at = y * box.stride(1) + first; x <= last; ++x, ++at) {
        const auto square = static_cast<float>(away + std::pow(x - site->place[0], 2));
        const Index is_nearer =
            square < squares[at] ? -1 : 0;  // As a mask: a branch guesses wrong.
        owners[at] ^= (owners[at] ^ site->row) & is_nearer;
        squares[at] = std::min(squares[at], square);
      }
    });
  }
  return squares;
}

}  // namespace

Voxels::Voxels(const Matrix<double>& points, bool sections) : planes_(distinct_heights(points)) {
  if (planes_.size() < 2 || (!sections && planes_.size() > 2 * std::cbrt(points.rows()))) {
    planes_.clear();
    spacing_ = cell_spacing(points, 3);
    fill(points);
    return;
  }
  const auto [x, y, z] = bounds_of(points);
  const double out_of_reach = x.length() + y.length();
  spacing_ = cell_spacing(with_planes_apart(points, planes_, out_of_reach), 2);
  fill(with_planes_apart(points, planes_, spacing_));
}

void Voxels::lay_grid(const Matrix<double>& points) {
  constexpr std::size_t kFewCells = 5000;
  const double most = std::clamp(40.0 * points.rows(), 2e6, 3e7);
  const auto bounds = bounds_of(points);
  // Rounding the voxels off costs a small structure some of its volume, so few cells get finer
  // ones.
  step_ = spacing_ / (points.rows() <= kFewCells ? 4 : 2);
  while (true) {
    // Centres lie half a step off the lowest cells, so that whole voxels make up a section.
    const double margin = std::ceil(kGapRadius * spacing_ / step_) + 2.5;
    Point3 sides{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      origin_[axis] = bounds[axis].low - margin * step_;
      sides[axis] = std::ceil(bounds[axis].length() / step_ + 2 * margin) + 1;
    }
    if (sides[0] * sides[1] * sides[2] <= most) {
      std::copy(sides.begin(), sides.end(), box_.sides.begin());
      return;
    }
    step_ *= 1.1;
    if (step_ > kGapRadius * spacing_) {
      fail(
          "the cells of a 3D sample lie too far apart to measure its volume; make each piece of "
          "tissue a sample, or find the domains with `layout=cells`");
    }
  }
}

void Voxels::fill(const Matrix<double>& points) {
  const auto kept = without_strays(points);
  lay_grid(take_rows(points, kept));
  std::vector<Site> sites;
  sites.reserve(kept.size());
  for (const Index row : kept) {
    Site& site = sites.emplace_back(Site{.row = row});
    for (const int axis : {0, 1, 2}) site.place[axis] = (points(row, axis) - origin_[axis]) / step_;
  }
  std::stable_sort(sites.begin(), sites.end(),
                   [](const Site& a, const Site& b) { return a.place[2] < b.place[2]; });

  const double spacing = spacing_ / step_;
  const double gap = kGapRadius * spacing;
  cells_.assign(box_.size(), -1);
  std::vector<std::vector<Ball>> shores(box_.sides[2]);  // Around the voxels just outside.
  parallel_for(shores.size(), [&](std::size_t z) {
    const std::size_t first = z * box_.stride(2);
    const auto squares = claim_level(sites, box_, z, gap + 1.5, &cells_[first]);
    for (std::size_t at = 0; at < squares.size(); ++at) {
      if (squares[at] <= gap * gap || cells_[first + at] < 0) continue;
      cells_[first + at] = -1;
      shores[z].push_back({box_.place_of(first + at), std::sqrt(squares[at]) - spacing / 2});
    }
  });
  for (const auto& shore : shores) {
    check_interrupt();
    for (const Ball& ball : shore) carve(cells_, box_, ball);
  }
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

std::vector<double> Voxels::cell_volumes(std::size_t count) const {
  std::vector<double> volumes(count);
  for (std::size_t voxel = 0; voxel < cells_.size(); ++voxel) {
    if (cells_[voxel] >= 0) volumes[cells_[voxel]] += volume(voxel);
  }
  return volumes;
}

Contacts Voxels::contacts(std::span<const Index> labels) const {
  const auto label_at = [&](std::size_t voxel) {
    return cells_[voxel] < 0 ? kUnassigned : labels[cells_[voxel]];
  };
  Contacts contacts;
  std::vector<double> faces;
  for (std::size_t voxel = 0; voxel + box_.stride(2) < box_.size(); ++voxel) {
    const Index own = label_at(voxel);
    for (const int axis : {0, 1, 2}) {
      const Index other = label_at(voxel + box_.stride(axis));
      if (other == own) continue;
      Point3 place = box_.place_of(voxel);
      place[axis] += 0.5;
      faces.append_range(position(place));
      contacts.labels.push_back({std::max(own, other), std::min(own, other)});
    }
  }
  contacts.points = {contacts.labels.size(), 3, std::move(faces)};
  return contacts;
}

}  // namespace parcella
