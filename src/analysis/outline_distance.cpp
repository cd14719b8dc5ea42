#define BOOST_ALLOW_DEPRECATED_HEADERS  // Boost 1.74 includes some of its own.
#include <boost/geometry/algorithms/distance.hpp>
#include <boost/geometry/geometries/point.hpp>
#include <boost/geometry/geometries/segment.hpp>
#include <boost/geometry/index/rtree.hpp>
#include <boost/geometry/strategies/strategies.hpp>

#include "analysis/plane.hpp"
#include "analysis/tidy.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella::plane {

std::vector<double> distances_to_outlines(const Matrix<double>& points,
                                          const std::vector<std::vector<Polygon>>& outlines) {
  namespace geometry = boost::geometry;
  using Place = geometry::model::point<double, 2, geometry::cs::cartesian>;
  using Side = geometry::model::segment<Place>;
  std::vector<Side> sides;
  for (const auto& outline : outlines) {
    for_each_ring(outline, [&](const Ring& ring) {
      for_each_side(ring, [&](Point a, Point b) {
        sides.emplace_back(Place(a[0], a[1]), Place(b[0], b[1]));
      });
    });
  }
  const geometry::index::rtree<Side, geometry::index::linear<8>> tree(sides);
  std::vector<double> distances(points.rows(), kNoValue);
  const auto measure = [&](std::size_t row) {
    const Place place(points(row, 0), points(row, 1));
    Side nearest;
    if (tree.query(geometry::index::nearest(place, 1), &nearest) == 0) return;
    distances[row] = geometry::distance(place, nearest);
  };
  parallel_for(points.rows(), measure, kCellBlock);
  return distances;
}

}  // namespace parcella::plane
