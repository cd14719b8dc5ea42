#include "parcella/analysis/trajectory.hpp"

#include <cmath>
#include <numeric>

#include "analysis/diffusion_map.hpp"
#include "analysis/draw.hpp"
#include "analysis/tidy.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

/// The most cells whose neighbours PAGA counts, and the most that a diffusion map is made of.
constexpr std::size_t kMostGraphCells = 40'000;

/// `neighbors` are those of the cells `asked`, each of which stands for its share of its domain.
Table paga(const Neighbors& neighbors, std::span<const Index> asked, const Categorical& domains) {
  const std::size_t count = domains.levels.size();
  auto sizes = count_labels(domains.codes);
  sizes.resize(count);
  const auto asked_sizes = count_labels(take(domains.codes, asked));
  Matrix<double> edges(count, count);
  for (std::size_t row = 0; row < asked.size(); ++row) {
    const Index own = domains.codes[asked[row]];
    const double weight = static_cast<double>(sizes[own]) / asked_sizes[own];
    for (const Index other : neighbors.indices.row(row)) edges(own, domains.codes[other]) += weight;
  }
  TidyRows<Text, Text, Count, double> rows({"domain_a", "domain_b", "n_edges", "connectivity"});
  std::vector<Edge> pairs;
  std::vector<double> strengths;
  for (Index a = 0; a < static_cast<Index>(count); ++a) {
    for (Index b = a + 1; b < static_cast<Index>(count); ++b) {
      const double observed = std::rint(edges(a, b) + edges(b, a));
      const double by_chance =
          2.0 * neighbors.indices.cols() * sizes[a] * sizes[b] / (domains.size() - 1.0);
      pairs.push_back({a, b});
      strengths.push_back(observed > 0 ? observed / by_chance : 0);
      rows.add(domains.levels[a], domains.levels[b], observed, std::min(strengths.back(), 1.0));
    }
  }
  // Kruskal's algorithm.
  auto order = first_indices(pairs.size());
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return strengths[a] > strengths[b]; });
  auto tree_of = first_indices(count);
  std::vector<Count> in_tree(pairs.size());
  for (const Index pair : order) {
    const Index from = tree_of[pairs[pair].from];
    const Index to = tree_of[pairs[pair].to];
    if (strengths[pair] == 0 || from == to) continue;
    in_tree[pair] = 1;
    std::replace(tree_of.begin(), tree_of.end(), from, to);
  }
  Table table = rows.finish();
  table.set("in_tree", std::move(in_tree));
  return table;
}

/// Per node, whether it may be the root.
std::vector<bool> root_candidates(const Dataset& dataset, const Categorical& domains,
                                  std::span<const Index> cells, const TrajectoryOptions& options) {
  if (!options.root.empty() && !options.root_cell.empty()) {
    fail("give either a root domain or a root cell, not both");
  }
  const auto is_root = [&](Index cell) {
    if (options.root_cell.empty()) return domains.text(cell) == options.root;
    const std::string& id = dataset.cell_ids[cell];
    return options.root_cell.ends_with(id) &&
           (options.root_cell == id ||
            options.root_cell == fmt::format("{}/{}", dataset.samples.text(cell), id));
  };
  std::vector<bool> candidates(cells.size());
  std::transform(cells.begin(), cells.end(), candidates.begin(), is_root);
  const auto count = std::count(candidates.begin(), candidates.end(), true);
  if (options.root_cell.empty() && count == 0) {
    fail("there is no domain '{}' to be the root; the domains are: {}", options.root,
         list_names(domains.levels, 20));
  }
  if (!options.root_cell.empty() && count != 1) {
    fail("{} cells with a domain have the id '{}'; name one as ID or SAMPLE/ID", count,
         options.root_cell);
  }
  return candidates;
}

/// The nodes of the component that holds the most candidates.
std::vector<Index> reachable_nodes(const Graph& graph, const std::vector<bool>& candidates) {
  const auto components = connected_components(graph);
  std::vector<std::size_t> votes(graph.size());
  for (std::size_t node = 0; node < graph.size(); ++node) {
    votes[components[node]] += candidates[node] ? 1 : 0;
  }
  const auto chosen = std::max_element(votes.begin(), votes.end()) - votes.begin();
  auto nodes = first_indices(graph.size());
  std::erase_if(nodes, [&](Index node) { return components[node] != chosen; });
  return nodes;
}

/// The candidate that lies farthest from the mean of the other rows.
Index outermost(const Matrix<float>& map, const std::vector<bool>& candidates) {
  const auto means = group_means(map, std::vector<Index>(candidates.begin(), candidates.end()), 2);
  std::pair<float, Index> best = {-1, 0};
  for (Index row = 0; row < static_cast<Index>(map.rows()); ++row) {
    if (candidates[row]) best = std::max(best, {squared_distance(map.row(row), means.row(0)), row});
  }
  return best.second;
}

struct Spread {
  double count = 0;
  double sum = 0;
  double squares = 0;

  void add(double value) {
    if (std::isnan(value)) return;
    ++count;
    sum += value;
    squares += value * value;
  }
  double within() const { return count > 0 ? std::max(squares - sum * sum / count, 0.0) : 0; }
};

double f_score(const Spread& all, double within, double groups) {
  return ratio(ratio(all.within() - within, groups - 1), ratio(within, all.count - groups));
}

Table score_groups(const std::vector<double>& times, const Categorical& groups) {
  std::vector<Spread> spreads(groups.levels.size());
  Spread all;
  for (std::size_t cell = 0; cell < times.size(); ++cell) {
    if (groups.codes[cell] < 0) continue;
    spreads[groups.codes[cell]].add(times[cell]);
    all.add(times[cell]);
  }
  TidyRows<Text, Text, Count, double, double, double> rows(
      {"scope", "group", "n_cells", "mean", "deviation", "f_score"});
  const auto add = [&](const Text& scope, const Text& name, const Spread& own, double score) {
    rows.add(scope, name, own.count, ratio(own.sum, own.count),
             std::sqrt(ratio(own.within(), own.count - 1)), score);
  };
  double within = 0;
  double present = 0;
  for (std::size_t group = 0; group < spreads.size(); ++group) {
    const Spread& own = spreads[group];
    if (own.count == 0) continue;
    const Spread rest = {all.count - own.count, all.sum - own.sum, all.squares - own.squares};
    add("group", groups.levels[group], own,
        rest.count > 0 ? f_score(all, own.within() + rest.within(), 2) : kNoValue);
    within += own.within();
    ++present;
  }
  add("overall", "", all, f_score(all, within, present));
  return rows.finish();
}

/// Per node, from 0 at the root to 1; NaN where no path leads. `cells` are the nodes' rows.
std::vector<double> diffusion_times(const Dataset& dataset, std::span<const Index> cells,
                                    const Graph& graph, const std::vector<bool>& candidates,
                                    Journal& journal) {
  const auto nodes = reachable_nodes(graph, candidates);
  if (nodes.size() < 3) fail("pseudotime needs three connected cells; raise the neighbours");
  const auto map = diffusion_map(subgraph(graph, nodes));
  const Index root = outermost(map, take(candidates, nodes));
  const Index root_cell = cells[nodes[root]];
  const auto name =
      fmt::format("{}/{}", dataset.samples.text(root_cell), dataset.cell_ids[root_cell]);
  journal.record("root_cell", name, fmt::format("Pseudotime starts at the cell {}", name));

  std::vector<double> times(graph.size(), kNoValue);
  double latest = 0;
  for (std::size_t row = 0; row < nodes.size(); ++row) {
    const double time = std::sqrt(squared_distance(map.row(row), map.row(root)));
    times[nodes[row]] = time;
    latest = std::max(latest, time);
  }
  for (double& time : times) time = ratio(time, latest);
  return times;
}

/// Each point's mean of the `times` of its nearest landmarks. They are sought near the point's hub,
/// one of a few landmarks, which costs a fiftieth of seeking them among all.
std::vector<double> interpolate(const Matrix<float>& points, const Matrix<float>& landmarks,
                                const std::vector<double>& times, Seed seed) {
  constexpr std::size_t kHubs = 256;
  constexpr std::size_t kHubsPerLandmark = 3;
  constexpr std::size_t kNearest = 5;
  const auto hubs = take_rows(landmarks, Random(seed).sample(landmarks.rows(), kHubs));
  const auto members = rows_by_code(nearest_rows(points, hubs, 1).indices.flat(), kHubs);
  auto candidates =
      rows_by_code(nearest_rows(landmarks, hubs, kHubsPerLandmark).indices.flat(), kHubs);
  std::vector<double> found(points.rows(), kNoValue);
  parallel_for(kHubs, [&](std::size_t hub) {
    for (Index& candidate : candidates[hub]) candidate /= kHubsPerLandmark;
    const auto nearest = nearest_rows(take_rows(points, members[hub]),
                                      take_rows(landmarks, candidates[hub]), kNearest)
                             .indices;
    for (std::size_t row = 0; row < nearest.rows(); ++row) {
      Spread spread;
      for (const Index landmark : nearest.row(row)) spread.add(times[candidates[hub][landmark]]);
      found[members[hub][row]] = ratio(spread.sum, spread.count);
    }
  });
  return found;
}

}  // namespace

OptionTable options_of(TrajectoryOptions& options) {
  return in_group(
      "Trajectory",
      {
          {"neighbors",
           &options.neighbors,
           "The size of a neighbourhood, the cell included",
           {{2, 200}, "n_neighbors"}},
          {"root", &options.root, "Pseudotime starts at the far end of this domain"},
          {"root_cell", &options.root_cell, "Or at this cell: ID, or SAMPLE/ID where ids repeat"},
          {"group",
           &options.group_key,
           "The column to score pseudotime by; by default the domains",
           {.python = "group_key"}},
      });
}

Trajectory trace_trajectory(const Dataset& dataset, const Categorical& domains,
                            const Matrix<float>& embedding, const TrajectoryOptions& options,
                            Journal& journal) {
  check_ranges(options);
  auto cells = first_indices(dataset.size());
  std::erase_if(cells, [&](Index cell) { return domains.codes[cell] < 0; });
  const Matrix<float> points = take_rows(embedding, cells);
  if (points.cols() == 0 || !std::all_of(points.flat().begin(), points.flat().end(),
                                         [](float value) { return std::isfinite(value); })) {
    fail("the embedding is empty, or has missing or infinite values; name another");
  }
  const bool has_root = !options.root.empty() || !options.root_cell.empty();
  const auto candidates =
      has_root ? root_candidates(dataset, domains, cells, options) : std::vector<bool>();
  const Categorical groups = options.group_key.empty()
                                 ? domains
                                 : to_categorical(dataset.annotations.at(options.group_key));
  if (has_root && cells.size() < 3) fail("pseudotime needs three cells with a domain");

  const Categorical labels = take(domains, cells);
  auto asked =
      draw_by_group(labels.codes, even_quotas(count_labels(labels.codes), kMostGraphCells));
  if (!options.root_cell.empty())
    asked.push_back(static_cast<Index>(std::ranges::find(candidates, true) - candidates.begin()));
  std::ranges::sort(asked);
  asked.erase(std::ranges::unique(asked).begin(), asked.end());
  Neighbors neighbors = feature_neighbors(points, asked, options.neighbors - 1, options.seed);
  Trajectory trajectory{paga(neighbors, asked, labels)};
  if (!has_root) return trajectory;

  const bool is_subsample = asked.size() < cells.size();
  const Matrix<float> landmarks = take_rows(points, asked);
  if (is_subsample) neighbors = feature_neighbors(landmarks, options.neighbors - 1, options.seed);
  const auto exact = diffusion_times(dataset, take(cells, asked), fuzzy_graph(neighbors),
                                     take(candidates, asked), journal);
  auto times = is_subsample ? interpolate(points, landmarks, exact, options.seed) : exact;
  for (std::size_t row = 0; row < asked.size(); ++row) times[asked[row]] = exact[row];
  trajectory.pseudotime.assign(dataset.size(), kNoValue);
  for (std::size_t row = 0; row < cells.size(); ++row)
    trajectory.pseudotime[cells[row]] = times[row];
  if (const auto apart =
          std::ranges::count_if(times, [](double time) { return std::isnan(time); })) {
    journal.warn(fmt::format(
        "{} of {} cells are not connected to the root in the embedding, and have no pseudotime",
        apart, cells.size()));
  }
  trajectory.groups = score_groups(trajectory.pseudotime, groups);
  return trajectory;
}

}  // namespace parcella
