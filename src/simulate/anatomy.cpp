#include "simulate/anatomy.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

/// In the unit square or cube; the third coordinate of a flat tissue is 0.
using Point = std::array<double, 3>;

constexpr double kCellPitch = 12;  // µm
constexpr double kSpotPitch = 100;
constexpr double kRareShare = 0.03;
constexpr std::size_t kIslands = 3;
constexpr double kThinLayerCells = 3;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

double distance(const Point& a, const Point& b) {
  const Point d = {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
  return std::sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
}

double distance_to_nearest(const Point& point, std::span<const Point> others) {
  double least = kInfinity;
  for (const Point& other : others) least = std::min(least, distance(point, other));
  return least;
}

/// Cells are a thinned and shaken lattice, since real ones keep a distance from each other.
Matrix<double> place_cells(const SimulationOptions& options, Random& random) {
  const std::size_t count = options.cells;
  const std::size_t axes = options.layout == Layout::volume ? 3 : 2;
  const bool spots = has_spots(options);
  const double occupancy = spots ? 1 : 0.75;
  const auto side = static_cast<std::size_t>(std::ceil(std::pow(count / occupancy, 1.0 / axes)));
  const auto sites = random.sample(spots ? count : side * side * (axes == 3 ? side : 1), count);
  Matrix<double> positions(count, axes);
  for (std::size_t cell = 0; cell < count; ++cell) {
    const std::size_t row = sites[cell] / side % side;
    const std::size_t level = sites[cell] / side / side;
    Point site = {static_cast<double>(sites[cell] % side), static_cast<double>(row),
                  static_cast<double>(level)};
    if (options.layout == Layout::hexagonal) {
      site[0] += 0.5 * static_cast<double>(row % 2);
      site[1] *= std::numbers::sqrt3 / 2;
    }
    for (std::size_t axis = 0; axis < axes; ++axis) {
      positions(cell, axis) =
          spots ? kSpotPitch * site[axis] : kCellPitch * (site[axis] + 0.9 * random.uniform());
    }
  }
  return positions;
}

/// The positions scaled to the unit square or cube and bent, which makes straight borders wavy.
std::vector<Point> warp(const Matrix<double>& positions, Random& random) {
  const std::size_t axes = positions.cols();
  std::vector<Point> points(positions.rows());
  for (std::size_t axis = 0; axis < axes; ++axis) {
    double extent = kCellPitch;
    for (std::size_t i = 0; i < points.size(); ++i) extent = std::max(extent, positions(i, axis));
    for (std::size_t i = 0; i < points.size(); ++i) points[i][axis] = positions(i, axis) / extent;
  }
  for (std::size_t axis = 0; axis < axes; ++axis) {
    for (const double waves : {0.8, 2.1}) {
      const double phase = random.uniform();
      for (Point& point : points) {
        const double along = waves * point[(axis + 1) % axes] + phase;
        point[axis] += 0.04 / waves * std::sin(2 * std::numbers::pi * along);
      }
    }
  }
  return points;
}

/// Each is the farthest of a few cells from those before it.
std::vector<Point> scattered_centers(const std::vector<Point>& points, std::size_t count,
                                     Random& random) {
  constexpr int kCandidates = 6;
  std::vector<Point> centers;
  while (centers.size() < count) {
    std::pair<double, Point> best = {-1, {}};
    for (int attempt = 0; attempt < kCandidates; ++attempt) {
      const Point& candidate = points[random.below(points.size())];
      best = std::max(best, {distance_to_nearest(candidate, centers), candidate});
    }
    centers.push_back(best.second);
  }
  return centers;
}

std::vector<double> domain_shares(const SimulationOptions& options, std::size_t common,
                                  bool diseased, Random& random) {
  const double steps = std::max(options.domains - options.rare - 1, 1);
  std::vector<double> shares(common);
  for (std::size_t domain = 0; domain < common; ++domain) {
    shares[domain] =
        std::pow(options.imbalance, -(domain / steps)) * std::exp(0.08 * random.normal());
  }
  if (diseased) shares[0] *= 1 + options.effect;
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  return shares;
}

void thin_every_second(std::vector<double>& shares, const Matrix<double>& positions) {
  const double thin = kThinLayerCells / std::pow(positions.rows(), 1.0 / positions.cols());
  for (std::size_t layer = 1; layer < shares.size(); layer += 2) shares[layer] = 0;
  const std::size_t thin_layers = shares.size() / 2;
  const double thin_share = std::min(thin, 0.5 / shares.size());
  const double scale =
      (1 - thin_share * thin_layers) / std::accumulate(shares.begin(), shares.end(), 0.0);
  for (std::size_t layer = 0; layer < shares.size(); ++layer) {
    shares[layer] = layer % 2 == 1 ? thin_share : shares[layer] * scale;
  }
}

template <class Key>
std::vector<Index> sorted_by(const std::vector<Point>& points, Key&& key) {
  std::vector<double> keys(points.size());
  std::transform(points.begin(), points.end(), keys.begin(), key);
  auto order = first_indices(points.size());
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) { return keys[a] < keys[b]; });
  return order;
}

std::vector<Index> cut_into_bands(const std::vector<Index>& order,
                                  const std::vector<double>& shares) {
  std::vector<Index> domains(order.size());
  std::size_t domain = 0;
  double end = shares[0];
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    if (rank >= end * order.size() && domain + 1 < shares.size()) end += shares[++domain];
    domains[order[rank]] = static_cast<Index>(domain);
  }
  return domains;
}

/// Each cell joins its nearest centre, less a head start per domain that is tuned to the shares.
std::vector<Index> grow_blobs(const std::vector<Point>& points, const std::vector<double>& shares,
                              std::size_t patches, Random& random) {
  constexpr std::size_t kProbesPerDomain = 200;
  constexpr int kRounds = 40;
  const std::size_t count = shares.size();
  const auto centers = scattered_centers(points, count * patches, random);
  std::vector<double> head_start(count, 0.0);
  const auto nearest_domain = [&](const Point& point) {
    std::pair<double, Index> best = {kInfinity, 0};
    for (std::size_t center = 0; center < centers.size(); ++center) {
      const auto domain = static_cast<Index>(center % count);
      best = std::min(best, {distance(point, centers[center]) - head_start[domain], domain});
    }
    return best.second;
  };
  const auto probes = random.sample(points.size(), kProbesPerDomain * count);
  const double step = 0.15 * count / std::sqrt(centers.size());
  for (int round = 0; round < kRounds; ++round) {
    check_interrupt();
    std::vector<double> lack = shares;
    for (const Index probe : probes) lack[nearest_domain(points[probe])] -= 1.0 / probes.size();
    for (std::size_t domain = 0; domain < count; ++domain) {
      head_start[domain] += step * lack[domain] / std::max(1.0, shares[domain] * count);
    }
  }
  std::vector<Index> domains(points.size());
  parallel_for(
      points.size(), [&](std::size_t cell) { domains[cell] = nearest_domain(points[cell]); },
      kCellBlock);
  return domains;
}

void add_islands(const std::vector<Point>& points, Index first, Index end,
                 std::vector<Index>& domains, Random& random) {
  const auto centers = scattered_centers(points, kIslands * (end - first), random);
  const auto size = static_cast<std::size_t>(std::ceil(kRareShare * points.size()));
  for (Index domain = first; domain < end; ++domain) {
    const auto own = std::span(centers).subspan(kIslands * (domain - first), kIslands);
    const auto order =
        sorted_by(points, [&](const Point& point) { return distance_to_nearest(point, own); });
    for (std::size_t rank = 0; rank < size; ++rank) domains[order[rank]] = domain;
  }
}

}  // namespace

Anatomy simulate_anatomy(const SimulationOptions& options, bool diseased, Random& random) {
  Anatomy anatomy{place_cells(options, random)};
  const auto points = warp(anatomy.positions, random);
  const Index present = options.domains - (options.absent && !diseased ? 1 : 0);
  const Index common = std::min(present, options.domains - options.rare);
  auto shares = domain_shares(options, common, diseased, random);
  if (options.pattern == Pattern::thin_layers) thin_every_second(shares, anatomy.positions);
  if (options.pattern == Pattern::blobs) {
    anatomy.domains = grow_blobs(points, shares, options.patches, random);
  } else {
    const Point middle = {0.5, 0.5, anatomy.positions.cols() == 3 ? 0.5 : 0};
    const auto depth = [&](const Point& point) {
      return options.pattern == Pattern::rings ? distance(point, middle) : point[1];
    };
    anatomy.domains = cut_into_bands(sorted_by(points, depth), shares);
  }
  add_islands(points, common, present, anatomy.domains, random);
  return anatomy;
}

}  // namespace parcella
