#pragma once

#include <array>
#include <vector>

#include "parcella/core/graph.hpp"

namespace parcella {

// Both use the first two columns. Points are snapped to a grid of 2^-26 of their extent, on which
// the predicates are exact. Of the points that share a position, only the first is used.

/// Points on one line give a chain.
std::vector<Edge> delaunay_edges(const Matrix<double>& points);

/// Counter-clockwise triangles that tile the convex hull.
std::vector<std::array<Index, 3>> delaunay_triangles(const Matrix<double>& points);

}  // namespace parcella
