#include "parcella/graph/spatial.hpp"

#include <cmath>

#include "parcella/core/choice.hpp"
#include "parcella/core/chosen.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/graph/delaunay.hpp"
#include "parcella/graph/neighbors.hpp"
#include "parcella/graph/positions.hpp"

namespace parcella {
namespace {

constexpr double kLongestEdgeInMedians = 3;
constexpr std::size_t kVolumeNeighbors = 6;

/// The typical distance to the nearest neighbour at index 1, the second nearest at 2, and so on.
/// It is measured on a patch, which spares a large sample a search tree.
std::vector<double> neighbor_shells(const Matrix<double>& points) {
  constexpr std::size_t kPatchSize = 1024;
  std::vector<std::pair<double, Index>> by_distance(points.rows());
  for (Index i = 0; i < static_cast<Index>(points.rows()); ++i) {
    by_distance[i] = {distance_between(points, i, static_cast<Index>(points.rows() / 2)), i};
  }
  std::vector<Index> rows(std::min(kPatchSize, points.rows()));
  std::nth_element(by_distance.begin(), by_distance.begin() + rows.size(), by_distance.end());
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = by_distance[i].second;
  const auto patch = take_rows(points, rows);
  const auto distances = nearest_positions(patch, patch, 8).distances;
  std::vector<double> shells;
  for (std::size_t j = 0; j < distances.cols(); ++j) {
    const Matrix<float> column(distances.view().slice_cols(j, j + 1));
    shells.push_back(median({column.flat().begin(), column.flat().end()}));
  }
  return shells;
}

std::vector<Edge> nearest_edges(const Matrix<double>& points, std::size_t count, double radius) {
  const Neighbors nearest = nearest_positions(points, points, count + 1);
  std::vector<Edge> edges;
  edges.reserve(points.rows() * count);
  for (Index i = 0; i < static_cast<Index>(points.rows()); ++i) {
    for (std::size_t j = 1; j < nearest.indices.cols(); ++j) {
      if (nearest.distances(i, j) <= radius) edges.push_back({i, nearest.indices(i, j)});
    }
  }
  return edges;
}

/// On a grid, the radius lies between the first ring of neighbours and the second.
std::vector<Edge> candidate_edges(const Matrix<double>& points, Layout layout) {
  if (points.rows() < 2) return {};
  if (layout == Layout::hexagonal) {
    return nearest_edges(points, 6, 1.4 * neighbor_shells(points)[1]);
  }
  if (layout == Layout::square) return nearest_edges(points, 4, 1.28 * neighbor_shells(points)[1]);
  if (layout == Layout::volume) return nearest_edges(points, kVolumeNeighbors, INFINITY);
  return delaunay_edges(points);
}

struct SampleGraph {
  std::vector<Edge> edges;
  double spacing = 0;
  Layout layout = Layout::cells;
};

void share_edges_at_one_position(const std::vector<Index>& first, std::vector<Edge>& edges) {
  const Graph distinct = Graph::from_edges(first.size(), edges);
  for (Index cell = 0; cell < static_cast<Index>(first.size()); ++cell) {
    if (first[cell] == cell) continue;
    edges.push_back({cell, first[cell]});
    for (const Index neighbor : distinct.neighbors(first[cell])) edges.push_back({cell, neighbor});
  }
}

SampleGraph sample_graph(const Matrix<double>& coordinates, Layout layout,
                         std::optional<double> max_edge) {
  const auto [snapped, step] = snap_positions(coordinates);
  const auto first = first_at_position(snapped);
  std::vector<Index> distinct;
  for (Index cell = 0; cell < static_cast<Index>(first.size()); ++cell) {
    if (first[cell] == cell) distinct.push_back(cell);
  }
  const auto points = take_rows(snapped, distinct);

  SampleGraph sample{.layout = layout == Layout::automatic ? detect_layout(points) : layout};
  const auto candidates = candidate_edges(points, sample.layout);
  if (candidates.empty()) return sample;
  std::vector<float> lengths;
  lengths.reserve(candidates.size());
  for (const auto [from, to] : candidates) {
    lengths.push_back(static_cast<float>(distance_between(points, from, to)));
  }
  const double typical = median(lengths);
  const double longest = max_edge ? *max_edge / step : kLongestEdgeInMedians * typical;
  sample.spacing = typical * step;
  sample.edges.reserve(candidates.size());
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (lengths[i] > longest) continue;
    sample.edges.push_back({distinct[candidates[i].from], distinct[candidates[i].to]});
  }
  if (distinct.size() < first.size()) share_edges_at_one_position(first, sample.edges);
  return sample;
}

void record_graph(const SpatialGraph& spatial, Journal& journal) {
  std::vector<std::string> layouts;
  for (const Layout layout : spatial.layouts) layouts.push_back(name_of(layout));
  layouts = to_categorical(layouts).levels;
  journal.record(chosen::kLayouts, layouts);
  journal.record("median_edge", spatial.spacing);
  journal.record("spatial_edges", spatial.graph.edge_count(),
                 fmt::format("Spatial graph: {} edges (layout: {})", spatial.graph.edge_count(),
                             list_names(layouts)));
}

}  // namespace

Layout detect_layout(const Matrix<double>& points) {
  constexpr std::size_t kSmallestGrid = 16;
  if (points.cols() == 3) return Layout::volume;
  if (points.rows() < kSmallestGrid) return Layout::cells;
  const auto shells = neighbor_shells(points);
  if (shells[6] < 1.25 * shells[1]) return Layout::hexagonal;
  if (shells[4] < 1.2 * shells[1] && shells[5] > 1.15 * shells[4]) return Layout::square;
  return Layout::cells;
}

SpatialGraph spatial_graph(const Matrix<double>& coordinates, const Categorical& samples,
                           std::optional<double> um_per_unit, const SpatialOptions& options,
                           Journal& journal) {
  std::optional<double> max_edge = options.max_edge;
  if (max_edge) *max_edge /= um_per_unit.value_or(1);

  const auto cells = rows_by_level(samples);
  std::vector<SampleGraph> parts(cells.size());
  parallel_for(cells.size(), [&](std::size_t sample) {
    parts[sample] = sample_graph(take_rows(coordinates, cells[sample]), options.layout, max_edge);
    for (Edge& edge : parts[sample].edges)
      edge = {cells[sample][edge.from], cells[sample][edge.to]};
  });

  SpatialGraph spatial;
  std::size_t edge_count = 0;
  for (const SampleGraph& part : parts) edge_count += part.edges.size();
  std::vector<Edge> edges;
  edges.reserve(edge_count);
  for (SampleGraph& part : parts) {
    edges.insert(edges.end(), part.edges.begin(), part.edges.end());
    part.edges = std::vector<Edge>();
    spatial.spacing.push_back(part.spacing);
    spatial.layouts.push_back(part.layout);
  }
  spatial.graph = Graph::from_edges(coordinates.rows(), edges);
  record_graph(spatial, journal);
  return spatial;
}

}  // namespace parcella
