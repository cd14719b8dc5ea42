#pragma once

#include <functional>

#include "parcella/analysis/shapes.hpp"

namespace parcella {

/// Where a flat piece is a cluster of round structures, each cell's structure, from 0. Empty for
/// any other piece, such as a tubule, a layer, or the stroma around other things.
///
/// This is a watershed of the distance to the outline. `graph` gives the spatial graph among the
/// `points`, and is called only if that is needed.
std::vector<Index> split_at_necks(const Matrix<double>& points, const std::vector<Polygon>& outline,
                                  const std::function<Graph()>& graph, double spacing,
                                  std::size_t min_cells);

}  // namespace parcella
