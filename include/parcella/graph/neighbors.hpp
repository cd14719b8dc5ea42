#pragma once

#include <vector>

#include "parcella/core/graph.hpp"
#include "parcella/core/random.hpp"

namespace parcella {

/// Row i lists the neighbours of query i, nearest first. If fewer points exist than were asked for,
/// the matrices have fewer columns.
struct Neighbors {
  Matrix<Index> indices;
  Matrix<float> distances;  ///< Euclidean.
};

/// Each row's nearest other rows. Exact for small inputs; above that, a search over k-means lists
/// that widens until a sample of rows shows a recall of 0.97.
Neighbors feature_neighbors(const Matrix<float>& points, std::size_t count, Seed seed);

/// The same for some distinct rows only. Their neighbours still come from all.
Neighbors feature_neighbors(const Matrix<float>& points, std::span<const Index> queries,
                            std::size_t count, Seed seed);

/// The exact nearest `points` of each query, at a cost of queries × points.
Neighbors nearest_rows(const Matrix<float>& queries, const Matrix<float>& points,
                       std::size_t count);

/// The exact nearest `points` of each query in 2D or 3D. A query that is a point finds itself.
Neighbors nearest_positions(const Matrix<double>& queries, const Matrix<double>& points,
                            std::size_t count);

/// An edge from each row to each of its first `count` neighbours.
std::vector<Edge> neighbor_edges(const Neighbors& neighbors, std::size_t count);

}  // namespace parcella
