#include "parcella/graph/spatial.hpp"

#include <cmath>
#include <numeric>

#include "graph/lattice.hpp"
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
  using Candidate = std::pair<double, Index>;
  const auto keep_nearest = [&](std::vector<Candidate>& candidates) {
    const std::size_t count = std::min(kPatchSize, candidates.size());
    std::nth_element(candidates.begin(), candidates.begin() + count, candidates.end());
    candidates = {candidates.begin(), candidates.begin() + count};
  };
  constexpr std::size_t kBlock = 64 * kPatchSize;
  std::vector<std::vector<Candidate>> blocks(points.rows() / kBlock + 1);
  parallel_blocks(points.rows(), kBlock, [&](std::size_t begin, std::size_t end) {
    std::vector<Candidate> candidates(end - begin);
    for (auto i = static_cast<Index>(begin); i < static_cast<Index>(end); ++i) {
      candidates[i - begin] = {distance_between(points, i, static_cast<Index>(points.rows() / 2)),
                               i};
    }
    keep_nearest(candidates);
    blocks[begin / kBlock].assign(candidates.begin(), candidates.end());
  });
  std::vector<Candidate> nearest;
  for (const auto& block : blocks) nearest.insert(nearest.end(), block.begin(), block.end());
  keep_nearest(nearest);
  std::vector<Index> rows;
  rows.reserve(nearest.size());
  for (const auto& [distance, row] : nearest) rows.push_back(row);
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

/// A lattice's first ring of neighbours.
struct Ring {
  std::size_t count;
  double radius;  ///< In pitches: between the first ring and the second.
};

std::optional<Ring> first_ring(Layout layout) {
  if (layout == Layout::hexagonal) return Ring{6, 1.4};
  if (layout == Layout::square) return Ring{4, 1.28};
  return {};
}

std::vector<Edge> candidate_edges(const Matrix<double>& points, Layout layout) {
  if (points.rows() < 2) return {};
  if (const auto ring = first_ring(layout)) {
    return nearest_edges(points, ring->count, ring->radius * neighbor_shells(points)[1]);
  }
  if (layout == Layout::volume) return nearest_edges(points, kVolumeNeighbors, INFINITY);
  return delaunay_edges(points);
}

struct SampleGraph {
  Graph graph;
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

/// The quick way for a whole lattice. `longest` and the spacing are in snapped units.
std::optional<SampleGraph> regular_graph(const Matrix<double>& points, Layout layout,
                                         std::optional<double> longest) {
  constexpr std::size_t kMostMeasured = 100'000;
  const auto ring = first_ring(layout);
  if (!ring || points.rows() < 2) return {};
  const double pitch = neighbor_shells(points)[1];
  if (longest && *longest < ring->radius * pitch) return {};
  auto graph = lattice_graph(points, pitch, ring->radius * pitch, ring->count);
  if (!graph || graph->edge_count() == 0) return {};
  std::vector<float> lengths;
  for (std::size_t i = 0; i < points.rows(); i += 1 + points.rows() / kMostMeasured) {
    for (const Index other : graph->neighbors(i)) {
      lengths.push_back(static_cast<float>(distance_between(points, static_cast<Index>(i), other)));
    }
  }
  return SampleGraph{std::move(*graph), lengths.empty() ? pitch : median(lengths), layout};
}

/// For points of any layout, also where they repeat.
SampleGraph general_graph(const Matrix<double>& snapped, Layout asked, Layout seen,
                          std::optional<double> longest) {
  const auto first = first_at_position(snapped);
  std::vector<Index> distinct;
  for (Index cell = 0; cell < static_cast<Index>(first.size()); ++cell) {
    if (first[cell] == cell) distinct.push_back(cell);
  }
  const auto points = take_rows(snapped, distinct);
  const bool has_repeats = distinct.size() < first.size();

  SampleGraph sample{.layout =
                         asked == Layout::automatic && has_repeats ? detect_layout(points) : seen};
  const auto candidates = candidate_edges(points, sample.layout);
  std::vector<float> lengths(candidates.size());
  const auto measure = [&](std::size_t i) {
    lengths[i] = static_cast<float>(distance_between(points, candidates[i].from, candidates[i].to));
  };
  parallel_for(candidates.size(), measure, 8 * kCellBlock);
  sample.spacing = lengths.empty() ? 0 : median(lengths);
  const double limit = longest.value_or(kLongestEdgeInMedians * sample.spacing);
  std::vector<Edge> edges;
  edges.reserve(candidates.size());
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (lengths[i] > limit) continue;
    edges.push_back({distinct[candidates[i].from], distinct[candidates[i].to]});
  }
  if (has_repeats && !candidates.empty()) share_edges_at_one_position(first, edges);
  sample.graph = Graph::from_edges(first.size(), edges);
  return sample;
}

SampleGraph sample_graph(const Matrix<double>& coordinates, Layout layout,
                         std::optional<double> max_edge) {
  const auto [snapped, step] = snap_positions(coordinates);
  if (max_edge) *max_edge /= step;
  const Layout seen = layout == Layout::automatic ? detect_layout(snapped) : layout;
  auto sample = regular_graph(snapped, seen, max_edge);
  if (!sample) sample = general_graph(snapped, layout, seen, max_edge);
  sample->spacing *= step;
  return std::move(*sample);
}

/// `cells` has each part's nodes in the whole, ascending.
Graph join_graphs(std::vector<SampleGraph>& parts, const std::vector<std::vector<Index>>& cells,
                  std::size_t size) {
  if (parts.size() == 1 && cells[0].size() == size) return std::move(parts[0].graph);
  Graph whole{large_array<std::size_t>(size + 1)};
  parallel_for(parts.size(), [&](std::size_t part) {
    for (std::size_t i = 0; i < cells[part].size(); ++i) {
      whole.offsets[cells[part][i] + 1] = parts[part].graph.degree(i);
    }
  });
  std::partial_sum(whole.offsets.begin(), whole.offsets.end(), whole.offsets.begin());
  whole.targets = large_array<Index>(whole.offsets.back());
  parallel_for(parts.size(), [&](std::size_t part) {
    const Graph graph = std::move(parts[part].graph);
    for (std::size_t i = 0; i < graph.size(); ++i) {
      std::size_t at = whole.offsets[cells[part][i]];
      for (const Index other : graph.neighbors(i)) whole.targets[at++] = cells[part][other];
    }
  });
  return whole;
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
    const bool is_all = cells[sample].size() == coordinates.rows();
    parts[sample] =
        is_all ? sample_graph(coordinates, options.layout, max_edge)
               : sample_graph(take_rows(coordinates, cells[sample]), options.layout, max_edge);
  });

  SpatialGraph spatial{join_graphs(parts, cells, coordinates.rows())};
  for (const SampleGraph& part : parts) {
    spatial.spacing.push_back(part.spacing);
    spatial.layouts.push_back(part.layout);
  }
  record_graph(spatial, journal);
  return spatial;
}

}  // namespace parcella
