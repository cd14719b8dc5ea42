#pragma once

#include <optional>

#include "parcella/core/graph.hpp"

namespace parcella {

/// Joins the snapped 2D points of a lattice, at any angle, that lie within `radius`. Each point
/// gets a slot of its own in a raster, so neighbours are found by arithmetic and with no tree.
/// Gives nothing if the points do not keep about `pitch` apart, if one has more than `most`
/// neighbours, or if they fill little of their box.
std::optional<Graph> lattice_graph(const Matrix<double>& points, double pitch, double radius,
                                   std::size_t most);

}  // namespace parcella
