#include "analysis/necks.hpp"

#include <numbers>

#include "analysis/plane.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/graph/neighbors.hpp"
#include "parcella/graph/positions.hpp"

namespace parcella {
namespace {

/// A radius is that of the largest circle inside a part. Lengths are in cell spacings.
struct NeckTuning {
  /// A neck's half width over the smaller radius. Equal discs 1.3 radii apart have this.
  double widest_neck = 0.75;
  /// How much narrower than that radius a neck must be. The cells' scatter alone gives less.
  double least_narrowing = 1;
  /// Below this, the cells do not show whether a part is round.
  double least_radius = 2;
  /// A round part's area over its circle's: for an ellipse, the ratio of the axes.
  double most_elongation = 2.5;
  /// The share of a cluster's cells that lie in round parts. The rest are stalks and fringes.
  double least_round_share = 0.75;
  /// A piece with more of its area in holes surrounds other things.
  double most_hole_share = 0.15;
};
constexpr NeckTuning kTuning;

/// The highest pass between two basins.
struct Saddle {
  float depth;
  Index a;
  Index b;
};

/// Cells grouped under the deepest of them.
class Basins {
 public:
  /// Each cell joins the neighbour towards which the depth rises most steeply.
  Basins(const Matrix<double>& points, const Graph& graph, std::span<const float> depths)
      : depths_(depths), parents_(first_indices(depths.size())) {
    for (Index cell = 0; cell < std::ssize(parents_); ++cell) {
      double steepest = 0;
      for (const Index other : graph.neighbors(cell)) {
        if (depths[other] <= depths[cell]) continue;
        const double slope = (depths[other] - depths[cell]) / distance_between(points, cell, other);
        if (slope <= steepest) continue;
        steepest = slope;
        parents_[cell] = other;
      }
    }
  }

  Index peak_of(Index cell) {
    while (parents_[cell] != cell) cell = parents_[cell] = parents_[parents_[cell]];
    return cell;
  }

  std::vector<Index> peaks() {
    auto peaks = first_indices(parents_.size());
    for (Index& cell : peaks) cell = peak_of(cell);
    return peaks;
  }

  /// Deepest first.
  std::vector<Saddle> saddles(const Graph& graph) {
    std::vector<Saddle> saddles;
    for (const auto [a, b] : graph.edges()) {
      if (peak_of(a) != peak_of(b)) saddles.push_back({std::min(depths_[a], depths_[b]), a, b});
    }
    std::ranges::stable_sort(saddles, std::greater(), &Saddle::depth);
    return saddles;
  }

  void merge(Index peak, Index into) { parents_[peak] = into; }

 private:
  std::span<const float> depths_;
  std::vector<Index> parents_;
};

}  // namespace

std::vector<Index> split_at_necks(const Matrix<double>& points, const std::vector<Polygon>& outline,
                                  const std::function<Graph()>& graph, double spacing,
                                  std::size_t min_cells) {
  // Holes are filled, or each stray cell inside would make necks.
  Ring shells;
  double filled = 0;
  double holes = 0;
  for (const Polygon& polygon : outline) {
    shells.append_range(polygon.shell);
    filled += plane::signed_area(polygon.shell);
    for (const Ring& hole : polygon.holes) holes -= plane::signed_area(hole);
  }
  const double least_radius = kTuning.least_radius * spacing;
  if (filled < 2 * std::numbers::pi * least_radius * least_radius) return {};
  if (holes > kTuning.most_hole_share * filled) return {};
  const auto distances = nearest_positions(points, plane::to_matrix(shells), 1).distances;
  const auto depths = distances.flat();

  const Graph neighbors = graph();
  Basins basins(points, neighbors, depths);
  const auto saddles = basins.saddles(neighbors);
  for (const Saddle& saddle : saddles) {
    Index low = basins.peak_of(saddle.a);
    Index high = basins.peak_of(saddle.b);
    if (depths[low] > depths[high]) std::swap(low, high);
    const bool is_neck = saddle.depth < kTuning.widest_neck * depths[low] &&
                         saddle.depth < depths[low] - kTuning.least_narrowing * spacing;
    if (!is_neck) basins.merge(low, high);
  }

  const auto sizes = count_labels(basins.peaks());
  const auto is_round = [&](Index peak) {
    const double area = filled * sizes[peak] / points.rows();
    return sizes[peak] >= min_cells && depths[peak] >= least_radius &&
           area <= kTuning.most_elongation * std::numbers::pi * depths[peak] * depths[peak];
  };
  if (std::ranges::count_if(basins.peaks(), is_round) < kTuning.least_round_share * points.rows()) {
    return {};
  }
  for (const Saddle& saddle : saddles) {
    const Index a = basins.peak_of(saddle.a);
    const Index b = basins.peak_of(saddle.b);
    if (!is_round(a)) {
      basins.merge(a, b);
    } else if (!is_round(b)) {
      basins.merge(b, a);
    }
  }
  auto parts = basins.peaks();
  if (number_by_size(parts) < 2) return {};
  return parts;
}

}  // namespace parcella
