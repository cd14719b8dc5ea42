#pragma once

#include <optional>
#include <string>
#include <vector>

#include "parcella/core/graph.hpp"
#include "parcella/core/journal.hpp"
#include "parcella/core/table.hpp"

namespace parcella {

/// How a sample's cells lie, which decides who is whose neighbour.
enum class Layout { automatic, cells, hexagonal, square, volume };
inline std::vector<std::string> choices(Layout /*tag*/) {
  return {"auto", "cells", "hexagonal", "square", "volume"};
}

struct SpatialOptions {
  Layout layout = Layout::automatic;
  /// The longest edge, in µm where the unit is known and else in coordinate units. By default it is
  /// three times the sample's median edge, so that the unit does not matter.
  std::optional<double> max_edge;
};

struct SpatialGraph {
  Graph graph;                  ///< Without weights. Never joins two samples.
  std::vector<double> spacing;  ///< Per sample, its median edge in coordinate units; 0 if none.
  std::vector<Layout> layouts;  ///< Per sample.
};

/// The layout of distinct points in 2D or 3D, told from the distances to their nearest neighbours.
Layout detect_layout(const Matrix<double>& points);

/// Delaunay edges for cells, 6 neighbours on hexagonal spots, 4 on square grids, and the nearest
/// neighbours in 3D. Cells at one position are joined to each other and share its neighbours.
SpatialGraph spatial_graph(const Matrix<double>& coordinates, const Categorical& samples,
                           std::optional<double> um_per_unit, const SpatialOptions& options,
                           Journal& journal);

}  // namespace parcella
