#include "analysis/outlines.hpp"

#include <numbers>
#include <unordered_map>

#include "analysis/bounds.hpp"
#include "analysis/plane.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/graph/delaunay.hpp"
#include "parcella/graph/neighbors.hpp"

namespace parcella::plane {
namespace {

/// The cells, followed by four far corners, so that triangles surround every cell.
std::vector<Point> with_frame(const Matrix<double>& cells, double distance) {
  std::vector<Point> points;
  points.reserve(cells.rows() + 4);
  for (std::size_t row = 0; row < cells.rows(); ++row) points.push_back(point_at(cells, row));
  const auto [x, y, z] = bounds_of(cells);
  const Point low = {x.low - distance, y.low - distance};
  const Point high = {x.high + distance, y.high + distance};
  points.insert(points.end(), {low, high, {low[0], high[1]}, {high[0], low[1]}});
  return points;
}

/// Points that stand for empty space, a cell's width beyond the tissue's edges and inside its gaps.
/// A border halfway to them gives the last cells their share of the area.
std::vector<Point> find_void(const std::vector<Point>& points, const Matrix<double>& cells,
                             double spacing, double longest) {
  constexpr int kDirections = 12;
  std::vector<Triangle> solid;
  std::vector<unsigned> open(points.size());  // A bit per direction.
  double area = 0;
  for (const Triangle& t : delaunay_triangles(to_matrix(points))) {
    const Point ab = points[t[1]] - points[t[0]];
    const Point ac = points[t[2]] - points[t[0]];
    if (std::max({length(ab), length(ac), length(ac - ab)}) > longest) {
      for (const Index corner : t) open[corner] = (1U << kDirections) - 1;
    } else {
      solid.push_back(t);
      area += cross(ab, ac) / 2;
    }
  }
  // There are two triangles to a cell.
  const double width =
      std::max(spacing / 2, solid.empty() ? spacing : std::sqrt(2 * area / solid.size()));
  std::array<Point, kDirections> steps{};
  for (int i = 0; i < kDirections; ++i) {
    const double angle = 2 * std::numbers::pi * i / kDirections;
    steps[i] = width * Point{std::cos(angle), std::sin(angle)};
  }
  for (const Triangle& t : solid) {
    for (int corner = 0; corner < 3; ++corner) {
      for (int i = 0; open[t[corner]] != 0 && i < kDirections; ++i) {
        const Point apex = points[t[corner]];
        if (cross(points[t[(corner + 1) % 3]] - apex, steps[i]) >= 0 &&
            cross(points[t[(corner + 2) % 3]] - apex, steps[i]) <= 0) {
          open[t[corner]] &= ~(1U << i);
        }
      }
    }
  }
  std::vector<Point> candidates;
  for (std::size_t cell = 0; cell < cells.rows(); ++cell) {
    for (int i = 0; i < kDirections; ++i) {
      if ((open[cell] >> i & 1U) != 0) candidates.push_back(points[cell] + steps[i]);
    }
  }
  const auto distances = nearest_positions(to_matrix(candidates), cells, 1).distances;
  std::vector<Point> empty;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (distances(i, 0) > 0.97 * width) empty.push_back(candidates[i]);
  }
  return empty;
}

/// The borders, as paths across the triangles whose corners lie in different pieces.
class Borders {
 public:
  /// `pieces` has a label for each cell; the further points are empty space.
  Borders(const std::vector<Point>& points, const std::vector<Triangle>& triangles,
          std::span<const Index> pieces, double longest)
      : points_(points),
        pieces_(pieces.begin(), pieces.end()),
        sizes_(count_labels(pieces)),
        longest_(longest) {
    pieces_.resize(points.size(), kUnassigned);
    for (const Triangle& triangle : triangles) add(triangle);
    smooth();
  }

  Contacts contacts() const {
    Contacts contacts{.points = Matrix<double>(crossings_.size(), 2)};
    for (const Crossing& crossing : crossings_) {
      std::ranges::copy(crossing.position(), contacts.points.row(contacts.labels.size()).begin());
      contacts.labels.push_back(crossing.pieces);
    }
    return contacts;
  }

  std::vector<std::vector<Ring>> rings(std::size_t count) const {
    std::vector<std::vector<Ring>> rings(count);
    std::vector<std::array<bool, 2>> visited(crossings_.size());
    for (Index first = 0; first < static_cast<Index>(crossings_.size()); ++first) {
      for (const int side : {0, 1}) {
        const Index piece = crossings_[first].pieces[side];
        if (piece < 0 || visited[first][side]) continue;
        Ring ring;
        for (Index at = first; at >= 0;) {
          const Crossing& c = crossings_[at];
          const int own = c.pieces[0] == piece ? 0 : 1;
          if (std::exchange(visited[at][own], true)) break;
          ring.push_back(c.position());
          if (c.beside[own] < 0) ring.push_back(position(c.beside[own]));
          at = c.next[own];
        }
        if (ring.size() >= 3) rings[piece].push_back(std::move(ring));
      }
    }
    return rings;
  }

 private:
  /// Where a border crosses an edge. Arrays have an entry for each of the edge's ends.
  struct Crossing {
    Point start;
    Point edge;
    std::array<Index, 2> pieces;
    bool pinned;
    double share = 0.5;
    std::array<Index, 2> next = {-1, -1};  ///< Going round with that end's piece on the left.
    std::array<Index, 2> beside = {0, 0};  ///< Likewise, but ~j where junction j comes first.

    Point position() const { return start + share * edge; }
  };

  /// Slides the crossings along their edges, which takes out the zigzag that the cells' scatter
  /// adds to a perimeter and can tangle nothing. A step back follows each step, as in Taubin's
  /// filter, so that shapes do not shrink.
  void smooth() {
    constexpr int kRounds = 6;
    for (int step = 0; step < 2 * kRounds; ++step) {
      check_interrupt();
      std::vector<double> shares(crossings_.size(), 0.5);
      for (std::size_t i = 0; i < crossings_.size(); ++i) {
        const Crossing& c = crossings_[i];
        if (c.pinned) continue;
        const Point before = position(c.beside[0]);
        const Point chord = position(c.beside[1]) - before;
        // Where the edge meets the chord, damped where the two are nearly parallel.
        const double across = cross(chord, c.edge);
        const double damping = 0.05 * dot(chord, chord) * dot(c.edge, c.edge);
        const double pull =
            cross(chord, before - c.position()) * across / (across * across + damping);
        const double gain = step % 2 == 0 ? 0.5 : -0.5;
        shares[i] = std::isfinite(pull) ? std::clamp(c.share + gain * pull, 0.15, 0.85) : c.share;
      }
      for (std::size_t i = 0; i < crossings_.size(); ++i) crossings_[i].share = shares[i];
    }
  }

  Point position(Index node) const {
    return node < 0 ? junctions_[~node] : crossings_[node].position();
  }

  Index crossing_of(Index a, Index b) {
    constexpr std::size_t kLeastSmoothed = 4;
    if (pieces_[a] < pieces_[b]) std::swap(a, b);
    const auto key = static_cast<std::uint64_t>(a) << 32 | static_cast<std::uint64_t>(b);
    const auto [entry, is_new] = ids_.try_emplace(key, static_cast<Index>(crossings_.size()));
    if (is_new) {
      Point edge = points_[b] - points_[a];
      if (pieces_[b] < 0) edge = std::min(1.0, longest_ / length(edge)) * edge;
      const auto is_tiny = [&](Index piece) {
        return piece >= 0 && sizes_[piece] < kLeastSmoothed;
      };
      crossings_.push_back(
          {points_[a], edge, {pieces_[a], pieces_[b]}, is_tiny(pieces_[a]) || is_tiny(pieces_[b])});
    }
    return entry->second;
  }

  void add(const Triangle& corners) {
    std::array<Index, 3> crossed{};  // On the edge that leaves each corner.
    std::array<int, 3> from{};
    int count = 0;
    for (int i = 0; i < 3; ++i) {
      if (pieces_[corners[i]] == pieces_[corners[(i + 1) % 3]]) continue;
      crossed[count] = crossing_of(corners[i], corners[(i + 1) % 3]);
      from[count++] = i;
    }
    if (count == 3) {
      junctions_.push_back(1.0 / 3 *
                           (position(crossed[0]) + position(crossed[1]) + position(crossed[2])));
    }
    for (int i = 0; i < count; ++i) {
      Crossing& c = crossings_[crossed[i]];
      const int own = c.pieces[0] == pieces_[corners[from[i]]] ? 0 : 1;
      c.next[own] = crossed[(i + count - 1) % count];
      c.beside[own] = count == 3 ? ~static_cast<Index>(junctions_.size() - 1) : c.next[own];
    }
  }

  const std::vector<Point>& points_;
  std::vector<Index> pieces_;
  std::vector<std::size_t> sizes_;
  double longest_;
  std::vector<Crossing> crossings_;
  std::vector<Point> junctions_;  ///< Where three pieces meet.
  std::unordered_map<std::uint64_t, Index> ids_;
};

}  // namespace

Triangulation::Triangulation(const Matrix<double>& points, double spacing, Layout layout)
    : cells_(static_cast<Index>(points.rows())),
      // On a grid, a longer edge than a square's diagonal spans a missing spot.
      longest_(spacing * (layout == Layout::cells ? 4 : 1.55)),
      sites_(with_frame(points, 2 * longest_)) {
  sites_.append_range(find_void(sites_, points, spacing, longest_));
  triangles_ = delaunay_triangles(to_matrix(sites_));
}

std::vector<std::vector<Polygon>> Triangulation::outlines(std::span<const Index> pieces,
                                                          std::size_t count) const {
  auto rings = Borders(sites_, triangles_, pieces, longest_).rings(count);
  std::vector<std::vector<Polygon>> outlines(count);
  parallel_for(
      count, [&](std::size_t piece) { outlines[piece] = assemble(std::move(rings[piece])); }, 64);
  return outlines;
}

Contacts Triangulation::contacts(std::span<const Index> labels) const {
  return Borders(sites_, triangles_, labels, longest_).contacts();
}

std::vector<double> Triangulation::cell_areas() const {
  // The share of an edge from a cell into empty space that is tissue.
  const auto reach = [&](Index cell, Index empty) {
    return std::min(1.0, longest_ / length(sites_[empty] - sites_[cell])) / 2;
  };
  std::vector<double> areas(cells_);
  for (Triangle corners : triangles_) {
    std::ranges::sort(corners);  // Cells first.
    const auto [a, b, c] = corners;
    const double area = std::abs(cross(sites_[b] - sites_[a], sites_[c] - sites_[a])) / 2;
    if (c < cells_) {
      for (const Index cell : corners) areas[cell] += area / 3;
    } else if (b < cells_) {
      const double tissue = area * (1 - (1 - reach(a, c)) * (1 - reach(b, c)));
      for (const Index cell : {a, b}) areas[cell] += tissue / 2;
    } else if (a < cells_) {
      areas[a] += area * reach(a, b) * reach(a, c);
    }
  }
  return areas;
}

std::vector<Index> Triangulation::outermost_cells() const {
  std::vector<Edge> through_space;
  std::vector<Edge> from_cells;
  for (const Triangle& corners : triangles_) {
    for (int i = 0; i < 3; ++i) {
      const auto [low, high] = std::minmax(corners[i], corners[(i + 1) % 3]);
      if (low >= cells_) through_space.push_back({low - cells_, high - cells_});
      if (low < cells_ && high >= cells_) from_cells.push_back({low, high - cells_});
    }
  }
  // The first of the empty sites is a corner of the frame.
  const auto spaces =
      connected_components(Graph::from_edges(sites_.size() - cells_, through_space));
  std::vector<Index> cells;
  for (const auto [cell, empty] : from_cells) {
    if (spaces[empty] == spaces[0]) cells.push_back(cell);
  }
  return cells;
}

}  // namespace parcella::plane
