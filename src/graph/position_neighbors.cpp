#include <cmath>
#include <nanoflann.hpp>

#include "parcella/core/parallel.hpp"
#include "parcella/graph/neighbors.hpp"

namespace parcella {
namespace {

struct PointCloud {
  const Matrix<double>& points;

  std::size_t kdtree_get_point_count() const { return points.rows(); }
  double kdtree_get_pt(std::size_t row, std::size_t axis) const { return points(row, axis); }
  template <class Box>
  bool kdtree_get_bbox(Box& /*box*/) const {
    return false;
  }
};

template <int Dimensions>
Neighbors search_tree(const Matrix<double>& queries, const Matrix<double>& points,
                      std::size_t count) {
  using Metric = nanoflann::L2_Simple_Adaptor<double, PointCloud>;
  const PointCloud cloud{points};
  const nanoflann::KDTreeSingleIndexAdaptor<Metric, PointCloud, Dimensions> tree(Dimensions, cloud);
  Neighbors found{Matrix<Index>(queries.rows(), count), Matrix<float>(queries.rows(), count)};
  parallel_blocks(queries.rows(), kCellBlock, [&](std::size_t begin, std::size_t end) {
    std::vector<std::uint32_t> rows(count);
    std::vector<double> squares(count);
    for (std::size_t query = begin; query < end; ++query) {
      tree.knnSearch(queries.row(query).data(), count, rows.data(), squares.data());
      for (std::size_t j = 0; j < count; ++j) {
        found.indices(query, j) = static_cast<Index>(rows[j]);
        found.distances(query, j) = static_cast<float>(std::sqrt(squares[j]));
      }
    }
  });
  return found;
}

}  // namespace

Neighbors nearest_positions(const Matrix<double>& queries, const Matrix<double>& points,
                            std::size_t count) {
  count = std::min(count, points.rows());
  if (count == 0) return {Matrix<Index>(queries.rows(), 0), Matrix<float>(queries.rows(), 0)};
  return points.cols() == 2 ? search_tree<2>(queries, points, count)
                            : search_tree<3>(queries, points, count);
}

}  // namespace parcella
