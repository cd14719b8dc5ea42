#include "parcella/graph/delaunay.hpp"

#include "support.hpp"

namespace parcella {
namespace {

double doubled_area(const Matrix<double>& p, const std::array<Index, 3>& corners) {
  const auto [a, b, c] = corners;
  return (p(b, 0) - p(a, 0)) * (p(c, 1) - p(a, 1)) - (p(b, 1) - p(a, 1)) * (p(c, 0) - p(a, 0));
}

bool is_in_circle(const Matrix<double>& p, const std::array<Index, 3>& corners, Index point) {
  double sum = 0;
  for (int i = 0; i < 3; ++i) {
    const double x = p(corners[i], 0) - p(point, 0);
    const double y = p(corners[i], 1) - p(point, 1);
    sum += (x * x + y * y) * doubled_area(p, {point, corners[(i + 1) % 3], corners[(i + 2) % 3]});
  }
  return sum > 0;
}

// Points of a small lattice repeat, line up and share circles.
TEST(Delaunay, TrianglesTileTheHullAndTheirCirclesAreEmpty) {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    Matrix<double> points(4 + random.below(80), 2);
    for (double& value : points.flat()) value = static_cast<double>(random.below(9));
    const double corners[] = {0, 0, 8, 0, 0, 8, 8, 8};
    std::copy_n(corners, 8, points.data());
    double area = 0;
    for (const auto& triangle : delaunay_triangles(points)) {
      ASSERT_GT(doubled_area(points, triangle), 0);
      area += doubled_area(points, triangle) / 2;
      for (const Index point : first_indices(points.rows())) {
        ASSERT_FALSE(is_in_circle(points, triangle, point));
      }
    }
    ASSERT_EQ(area, 64);
  }
}

TEST(Delaunay, CollinearPointsFormAChain) {
  const Matrix<double> points(4, 2, std::vector<double>{0, 0, 4, 4, 1, 1, 2, 2});
  const Graph graph = Graph::from_edges(4, delaunay_edges(points));
  EXPECT_EQ(graph.targets, (std::vector<Index>{2, 3, 0, 3, 1, 2}));
  EXPECT_TRUE(delaunay_triangles(points).empty());
}

}  // namespace
}  // namespace parcella
