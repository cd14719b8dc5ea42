#include "methods/stacking.hpp"

#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/graph/positions.hpp"

namespace parcella {
namespace {

[[noreturn]] void refuse(const std::string& sample, const std::string& sign) {
  fail(
      "'{}' looks like several sections stacked on each other: {}. Name the column that tells them "
      "apart with `sample_key`. If it is one section, give `layout=cells`",
      sample, sign);
}

/// The closest twentieth of the edges.
std::vector<Edge> closest_edges(const Tissue& tissue, const std::vector<Edge>& edges) {
  std::vector<float> lengths;
  lengths.reserve(edges.size());
  for (const auto [from, to] : edges) {
    lengths.push_back(static_cast<float>(distance_between(tissue.coordinates, from, to)));
  }
  const double limit = quantile(lengths, 0.05);
  std::vector<Edge> closest;
  for (std::size_t i = 0; i < edges.size(); ++i) {
    if (lengths[i] <= limit) closest.push_back(edges[i]);
  }
  return closest;
}

/// Edges with both ends in the first run, per edge with one end there.
double inside_per_crossing(const std::vector<Edge>& edges, const std::vector<Index>& run) {
  double count[3] = {};
  for (const auto [from, to] : edges) ++count[run[from] + run[to]];
  return count[0] / std::max(count[1], 1.0);
}

bool neighbors_across_runs_are_unrelated(const Tissue& tissue, const std::vector<Edge>& edges,
                                         const std::vector<Index>& run) {
  const auto means = group_means(tissue.features, run, 2);
  double products[3] = {};
  double counts[3] = {};
  for (const auto [from, to] : edges) {
    const Index kind = run[from] + run[to];
    ++counts[kind];
    for (std::size_t j = 0; j < means.cols(); ++j) {
      products[kind] += (tissue.features(from, j) - means(run[from], j)) *
                        (tissue.features(to, j) - means(run[to], j));
    }
  }
  const double inside = std::min(products[0] / counts[0], products[2] / counts[2]);
  return inside > 0 && products[1] / counts[1] < 0.7 * inside;
}

}  // namespace

void refuse_repeated_positions(const Tissue& tissue) {
  constexpr std::size_t kFewestCells = 20;
  const auto cells = rows_by_level(tissue.samples);
  std::vector<std::size_t> sharing(cells.size());
  parallel_for(cells.size(), [&](std::size_t sample) {
    const auto snapped = snap_positions(take_rows(tissue.coordinates, cells[sample])).points;
    for (const std::size_t count : count_labels(first_at_position(snapped))) {
      if (count > 1) sharing[sample] += count;
    }
  });
  for (std::size_t sample = 0; sample < cells.size(); ++sample) {
    const std::size_t all = cells[sample].size();
    if (all < kFewestCells || 3 * sharing[sample] <= 2 * all) continue;
    refuse(
        tissue.samples.levels[sample],
        fmt::format("{} of its {} cells share their position with another", sharing[sample], all));
  }
}

void refuse_interleaved_sections(const Tissue& tissue) {
  if (tissue.samples.levels.size() > 1 || tissue.spatial.layouts[0] == Layout::volume) return;
  const auto edges = tissue.spatial.graph.edges();
  if (edges.size() < 1000) return;
  const auto closest = closest_edges(tissue, edges);
  std::vector<float> later_rows;
  later_rows.reserve(closest.size());
  for (const auto [from, to] : closest) {
    later_rows.push_back(static_cast<float>(std::max(tissue.cells[from], tissue.cells[to])));
  }
  const auto cut = static_cast<Index>(quantile(later_rows, 0.03));
  std::vector<Index> run(tissue.size());
  for (std::size_t node = 0; node < run.size(); ++node)
    run[node] = tissue.cells[node] < cut ? 0 : 1;

  const double usual = inside_per_crossing(edges, run);
  if (usual < 0.02 || usual > 2 || inside_per_crossing(closest, run) > usual / 3) return;
  const auto first_run = take_rows(tissue.coordinates, rows_by_code(run, 2)[0]);
  const bool is_own_grid = detect_layout(snap_positions(first_run).points) != Layout::cells;
  if (is_own_grid || neighbors_across_runs_are_unrelated(tissue, edges, run)) {
    refuse(tissue.samples.levels[0],
           fmt::format("the rows after about the first {} lie on top of those", cut));
  }
}

}  // namespace parcella
