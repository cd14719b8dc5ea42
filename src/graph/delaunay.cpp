#include "parcella/graph/delaunay.hpp"

#include "parcella/core/parallel.hpp"
#include "parcella/graph/positions.hpp"

namespace parcella {
namespace {

struct Point {
  std::int64_t x;
  std::int64_t y;
  Index row;
};

/// Positive if a, b, c turn left.
std::int64_t turn(const Point& a, const Point& b, const Point& c) {
  return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

/// Exact, since coordinates of 27 bits give products of at most 108.
bool is_in_circle(const Point& a, const Point& b, const Point& c, const Point& p) {
  __extension__ using Wide = __int128;
  const auto lift = [&](const Point& q) {
    return Wide{(q.x - p.x) * (q.x - p.x) + (q.y - p.y) * (q.y - p.y)};
  };
  return lift(a) * turn(p, b, c) + lift(b) * turn(p, c, a) + lift(c) * turn(p, a, b) > 0;
}

/// The distinct points in rounds of every 64th, every 8th and all along a curve. Each then lies
/// near the one before, and inside a coarse triangulation of the rest.
std::vector<Point> insertion_order(const Matrix<double>& coordinates) {
  const auto snapped = snap_positions(Matrix<double>(coordinates.view().slice_cols(0, 2))).points;
  const auto first = first_at_position(snapped);
  const auto places = curve_places(snapped);
  auto rows = first_indices(snapped.rows());
  std::erase_if(rows, [&](Index row) { return first[row] != row; });
  std::stable_sort(rows.begin(), rows.end(),
                   [&](Index a, Index b) { return places[a] < places[b]; });
  std::vector<Point> points;
  points.reserve(rows.size());
  for (std::size_t step = std::size_t{1} << 30; step > 0; step /= 8) {
    for (std::size_t i = 0; i < rows.size(); i += step) {
      if (i == 0 ? !points.empty() : i % (8 * step) == 0) continue;
      points.push_back({static_cast<std::int64_t>(snapped(rows[i], 0)),
                        static_cast<std::int64_t>(snapped(rows[i], 1)), rows[i]});
    }
  }
  return points;
}

/// Bowyer and Watson's insertion. Each edge of the hull has a triangle with a corner at infinity,
/// so that points outside need no case of their own.
class Triangulation {
 public:
  /// Without triangles if all points lie on a line.
  explicit Triangulation(const Matrix<double>& coordinates)
      : points_(insertion_order(coordinates)), infinity_(static_cast<Index>(points_.size())) {
    if (points_.size() < 3) return;
    const auto third = std::find_if(points_.begin() + 2, points_.end(), [&](const Point& p) {
      return turn(points_[0], points_[1], p) != 0;
    });
    if (third == points_.end()) return;
    std::iter_swap(points_.begin() + 2, third);
    triangles_.reserve(2 * points_.size());
    // The two sides of the first edge.
    triangles_ = {{{0, 1, infinity_}, {1, 1, 1}}, {{1, 0, infinity_}, {0, 0, 0}}};
    fan_.resize(points_.size() + 1);
    Index last = turn(points_[0], points_[1], points_[2]) > 0 ? 0 : 1;
    for (Index point = 2; point < infinity_; ++point) {
      if (point % (1 << 16) == 0) check_interrupt();
      last = insert(point, point == 2 ? last : locate(points_[point], last));
    }
  }

  /// Calls visit(from, to) once per edge.
  template <class Visit>
  void for_each_edge(Visit&& visit) const {
    for (const Triangle& triangle : triangles_) {
      for (int side = 0; side < 3; ++side) {
        const Index from = triangle.corners[side];
        const Index to = triangle.corners[kNext[side]];
        if (from < to && to != infinity_) visit(points_[from].row, points_[to].row);
      }
    }
    if (!triangles_.empty()) return;
    auto line = points_;
    std::sort(line.begin(), line.end(), [](const Point& a, const Point& b) {
      return std::pair(a.x, a.y) < std::pair(b.x, b.y);
    });
    for (std::size_t i = 1; i < line.size(); ++i) visit(line[i - 1].row, line[i].row);
  }

  std::vector<std::array<Index, 3>> finite_triangles() const {
    std::vector<std::array<Index, 3>> found;
    for (const Triangle& triangle : triangles_) {
      const auto [a, b, c] = triangle.corners;
      if (c != infinity_) found.push_back({points_[a].row, points_[b].row, points_[c].row});
    }
    return found;
  }

 private:
  /// Counter-clockwise, with infinity last. Side i runs from corner i to the next.
  struct Triangle {
    std::array<Index, 3> corners;
    std::array<Index, 3> beyond;
  };
  struct Border {
    Index from;
    Index to;
    Index beyond;
  };
  static constexpr int kNext[] = {1, 2, 0};
  static constexpr Index kRemoved = -1;

  bool conflicts(const Triangle& triangle, const Point& p) const {
    const Point& a = points_[triangle.corners[0]];
    const Point& b = points_[triangle.corners[1]];
    if (triangle.corners[2] != infinity_)
      return is_in_circle(a, b, points_[triangle.corners[2]], p);
    const std::int64_t side = turn(a, b, p);
    return side != 0 ? side > 0 : (a.x - p.x) * (b.x - p.x) + (a.y - p.y) * (b.y - p.y) < 0;
  }

  /// Walks to the triangle that holds the point, or to one beyond the hull that sees it.
  Index locate(const Point& p, Index at) const {
    if (triangles_[at].corners[2] == infinity_) at = triangles_[at].beyond[0];
    for (int side = 0; side < 3 && triangles_[at].corners[2] != infinity_;) {
      const auto& [corners, beyond] = triangles_[at];
      const bool is_past = turn(points_[corners[side]], points_[corners[kNext[side]]], p) < 0;
      if (is_past) at = beyond[side];
      side = is_past ? 0 : side + 1;
    }
    return at;
  }

  int side_from(Index triangle, Index corner) const {
    const auto& corners = triangles_[triangle].corners;
    return int{corners[1] == corner} + 2 * int{corners[2] == corner};
  }

  /// Replaces the triangles in conflict, of which `start` is one, by a fan. Returns one of the fan.
  Index insert(Index point, Index start) {
    cavity_ = {start};
    borders_.clear();
    removed_ = {triangles_[start]};
    triangles_[start].corners[0] = kRemoved;
    for (std::size_t i = 0; i < removed_.size(); ++i) {
      const auto [corners, beyond] = removed_[i];
      for (int side = 0; side < 3; ++side) {
        Triangle& other = triangles_[beyond[side]];
        if (other.corners[0] == kRemoved) continue;
        if (conflicts(other, points_[point])) {
          cavity_.push_back(beyond[side]);
          removed_.push_back(other);
          other.corners[0] = kRemoved;
        } else {
          borders_.push_back({corners[side], corners[kNext[side]], beyond[side]});
        }
      }
    }
    while (cavity_.size() < borders_.size()) {
      cavity_.push_back(static_cast<Index>(triangles_.size()));
      triangles_.emplace_back();
    }
    for (std::size_t i = 0; i < borders_.size(); ++i) {
      const auto [from, to, beyond] = borders_[i];
      triangles_[cavity_[i]].corners = from == infinity_ ? std::array{to, point, from}
                                       : to == infinity_ ? std::array{point, from, to}
                                                         : std::array{from, to, point};
      fan_[from] = cavity_[i];
    }
    for (std::size_t i = 0; i < borders_.size(); ++i) {
      const auto [from, to, beyond] = borders_[i];
      link(cavity_[i], from, beyond, to);
      link(cavity_[i], to, fan_[to], point);
    }
    return start;
  }

  /// Makes neighbours of two triangles whose shared side starts at the corners given.
  void link(Index a, Index corner_of_a, Index b, Index corner_of_b) {
    triangles_[a].beyond[side_from(a, corner_of_a)] = b;
    triangles_[b].beyond[side_from(b, corner_of_b)] = a;
  }

  std::vector<Point> points_;
  Index infinity_;
  std::vector<Triangle> triangles_;
  std::vector<Index> cavity_;
  std::vector<Triangle> removed_;
  std::vector<Border> borders_;
  std::vector<Index> fan_;  ///< Per corner, the new triangle whose border starts there.
};

}  // namespace

std::vector<Edge> delaunay_edges(const Matrix<double>& points) {
  std::vector<Edge> edges;
  edges.reserve(3 * points.rows());
  Triangulation(points).for_each_edge([&](Index from, Index to) { edges.push_back({from, to}); });
  return edges;
}

std::vector<std::array<Index, 3>> delaunay_triangles(const Matrix<double>& points) {
  return Triangulation(points).finite_triangles();
}

}  // namespace parcella
