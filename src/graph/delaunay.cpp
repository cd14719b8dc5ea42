#include "parcella/graph/delaunay.hpp"

#include <boost/polygon/voronoi_builder.hpp>
#include <boost/polygon/voronoi_diagram.hpp>

#include "parcella/graph/positions.hpp"

namespace parcella {
namespace {

using Diagram = boost::polygon::voronoi_diagram<double>;

/// Builds the Voronoi diagram, whose dual is the triangulation. Returns the row of each site.
std::vector<Index> build_diagram(const Matrix<double>& points, Diagram& diagram) {
  const auto snapped = snap_positions(Matrix<double>(points.view().slice_cols(0, 2))).points;
  const auto first = first_at_position(snapped);
  boost::polygon::default_voronoi_builder builder;
  std::vector<Index> rows;
  for (Index row = 0; row < static_cast<Index>(snapped.rows()); ++row) {
    if (first[row] != row) continue;
    builder.insert_point(static_cast<int>(snapped(row, 0)), static_cast<int>(snapped(row, 1)));
    rows.push_back(row);
  }
  builder.construct(&diagram);
  return rows;
}

}  // namespace

std::vector<Edge> delaunay_edges(const Matrix<double>& points) {
  Diagram diagram;
  const auto rows = build_diagram(points, diagram);
  std::vector<Edge> edges;
  edges.reserve(diagram.num_edges() / 2);
  for (const auto& side : diagram.edges()) {
    const Index from = rows[side.cell()->source_index()];
    const Index to = rows[side.twin()->cell()->source_index()];
    if (from < to) edges.push_back({from, to});
  }
  return edges;
}

std::vector<std::array<Index, 3>> delaunay_triangles(const Matrix<double>& points) {
  Diagram diagram;
  const auto rows = build_diagram(points, diagram);
  const auto row_of = [&](const auto* side) { return rows[side->cell()->source_index()]; };
  std::vector<std::array<Index, 3>> triangles;
  triangles.reserve(diagram.num_vertices());
  // The sites around a vertex lie on one circle, so a fan triangulates them.
  for (const auto& vertex : diagram.vertices()) {
    const auto* first = vertex.incident_edge();
    for (const auto* side = first->rot_next(); side->rot_next() != first; side = side->rot_next()) {
      triangles.push_back({row_of(first), row_of(side), row_of(side->rot_next())});
    }
  }
  return triangles;
}

}  // namespace parcella
