#pragma once

#include "analysis/contacts.hpp"
#include "analysis/plane.hpp"

namespace parcella::plane {

using Triangle = std::array<Index, 3>;

/// The space that the cells of one flat sample fill: triangles between the cells, and points that
/// stand for the empty space around them and in their gaps.
class Triangulation {
 public:
  /// `spacing` is the median spatial edge, and must be positive.
  Triangulation(const Matrix<double>& points, double spacing, Layout layout);

  /// Of each piece. Outlines never overlap, and neighbours share their common border. `pieces`
  /// holds each cell's, below `count`, or is negative.
  std::vector<std::vector<Polygon>> outlines(std::span<const Index> pieces,
                                             std::size_t count) const;
  /// The corners of such outlines.
  Contacts contacts(std::span<const Index> labels) const;
  /// Each cell's share of the tissue's area.
  std::vector<double> cell_areas() const;
  /// Those on the tissue's outer edge, some more than once. A gap inside it is no such edge.
  std::vector<Index> outermost_cells() const;

 private:
  Index cells_;
  double longest_;            ///< A longer edge spans a gap.
  std::vector<Point> sites_;  ///< The cells, a frame's four corners, and the other empty space.
  std::vector<Triangle> triangles_;
};

}  // namespace parcella::plane
