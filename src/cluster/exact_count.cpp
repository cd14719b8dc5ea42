#include "parcella/cluster/exact_count.hpp"

#include <cmath>
#include <numeric>

#include "cluster/network.hpp"
#include "parcella/cluster/cleanup.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/core/table.hpp"

namespace parcella {
namespace {

constexpr int kMostBisections = 5;

/// Splits each of `groups` by `labels`, and returns how many groups there are now.
std::size_t intersect(std::vector<Index>& groups, std::size_t count,
                      std::span<const Index> labels) {
  const LabelledNodes members(groups, count);
  std::vector<Index> latest(labels.size(), -1);
  Index next = 0;
  for (std::size_t group = 0; group < count; ++group) {
    const Index first = next;
    for (const Index node : members.of(group)) {
      if (latest[labels[node]] < first) latest[labels[node]] = next++;
      groups[node] = latest[labels[node]];
    }
  }
  return next;
}

/// Finds the cores on which a few quick runs agree, and then the best way to join them. That gives
/// a better optimum than more iterations do, and one that depends less on the seed.
std::vector<Index> optimize_by_ensemble(const Graph& graph, std::span<const double> masses,
                                        double penalty, Seed seed) {
  constexpr std::size_t kRuns = 4;
  std::vector<std::vector<Index>> runs(kRuns);
  const auto run_all = [&](const Graph& on, std::span<const double> with, int iterations) {
    parallel_for(kRuns, [&](std::size_t run) {
      runs[run] = first_indices(on.size());
      optimize_labels(on, with, penalty, {}, iterations, Random(seed, run)(), runs[run]);
    });
  };
  run_all(graph, masses, 1);
  std::vector<Index> cores(graph.size(), 0);
  std::size_t count = 1;
  for (const auto& labels : runs) count = intersect(cores, count, labels);
  const Network network = contract(graph, masses, cores, count);
  run_all(network.graph, network.masses, 2);
  const auto best = std::max_element(runs.begin(), runs.end(), [&](const auto& a, const auto& b) {
    return network_quality(network.graph, network.masses, penalty, a) <
           network_quality(network.graph, network.masses, penalty, b);
  });
  auto labels = take(*best, cores);
  optimize_labels(graph, masses, penalty, {}, 1, seed, labels);
  return labels;
}

/// Leiden at any resolution on one graph. A large graph is first cut into pieces far finer than any
/// community sought, and the search runs on those.
class Trials {
 public:
  Trials(const Graph& graph, std::size_t count, Objective objective, Seed seed)
      : graph_(graph), seed_(seed), masses_(node_masses(graph, objective)) {
    unit_penalty_ = pair_penalty(masses_, objective, 1);
    double weight = 0;
    for (const double strength : node_masses(graph, Objective::modularity)) weight += strength;
    const double mass = std::accumulate(masses_.begin(), masses_.end(), 0.0);
    // The resolution at which the penalty equals the graph's density, as modularity's 1 does.
    neutral_ = weight > 0 ? weight / (mass * mass) / unit_penalty_ : 1;
    if (graph.size() > std::max<std::size_t>(20'000, 2000 * count)) {
      pieces_ = first_indices(graph.size());
      const double fine = 10 * neutral_ * static_cast<double>(count);
      optimize_labels(graph, masses_, fine * unit_penalty_, {}, 1, seed, pieces_);
      coarse_ = contract(graph, masses_, pieces_, number_by_size(pieces_));
    }
  }

  double neutral_resolution() const { return neutral_; }

  std::vector<Index> labels_at(double resolution) const {
    const bool is_coarse = !pieces_.empty();
    const auto labels = optimize_by_ensemble(is_coarse ? coarse_.graph : graph_,
                                             is_coarse ? coarse_.masses : masses_,
                                             resolution * unit_penalty_, seed_);
    return is_coarse ? take(labels, pieces_) : labels;
  }

  /// Lets single cells move again after a search on pieces.
  void polish(double resolution, std::vector<Index>& labels) const {
    if (pieces_.empty()) return;
    optimize_labels(graph_, masses_, resolution * unit_penalty_, {}, 1, seed_, labels);
  }

  const std::vector<double>& masses() const { return masses_; }

 private:
  const Graph& graph_;
  Seed seed_;
  std::vector<double> masses_;
  double unit_penalty_;
  double neutral_;
  std::vector<Index> pieces_;
  Network coarse_;
};

std::size_t count_at_least(std::span<const Index> labels, std::size_t least_size) {
  const auto sizes = count_labels(labels);
  return std::count_if(sizes.begin(), sizes.end(), [&](auto size) { return size >= least_size; });
}

/// The coarsest partition found that has at least `count` communities of `least_size`. Where no
/// resolution gives that many, it is one with at least `count` communities of any size.
CountedPartition search_resolution(const Trials& trials, std::size_t count,
                                   std::size_t least_size) {
  CountedPartition enough;
  CountedPartition fallback;
  double too_low = 0;
  double resolution = trials.neutral_resolution() * 0.1 * static_cast<double>(count);
  for (int bisections = 0, trial = 0; bisections <= kMostBisections && trial < 80; ++trial) {
    auto labels = trials.labels_at(resolution);
    const std::size_t found = count_at_least(labels, least_size);
    const std::size_t all = count_at_least(labels, 1);
    const bool is_shattered = labels.size() / all < least_size && all > 4 * count;
    if (all >= count && fallback.labels.empty()) fallback = {labels, resolution};
    if (found >= count) {
      enough = {std::move(labels), resolution};
      if (found == count) break;
    } else if (is_shattered && found == 0 && too_low > 0) {
      break;
    } else {
      too_low = resolution;
    }
    if (too_low > 0 && !enough.labels.empty()) {
      resolution = std::sqrt(too_low * enough.resolution);
      ++bisections;
    } else if (too_low > 0) {
      resolution *= 2;
    } else {
      resolution /= 2;  // Separate parts of the graph never merge, however low it gets.
      ++bisections;
    }
  }
  return enough.labels.empty() ? fallback : enough;
}

/// Merges the pair with the densest ties, or else the two lightest labels, until `count` are left.
void merge_down(const Graph& graph, std::span<const double> masses, std::size_t count,
                std::vector<Index>& labels) {
  const std::size_t found = number_by_size(labels);
  if (found <= count) return;
  Network network = contract(graph, masses, labels, found);
  auto merged = first_indices(found);
  for (std::size_t left = found; left > count; --left) {
    auto by_mass = first_indices(left);
    std::partial_sort(by_mass.begin(), by_mass.begin() + 2, by_mass.end(), [&](Index a, Index b) {
      return std::pair(network.masses[a], a) < std::pair(network.masses[b], b);
    });
    std::pair<Index, Index> pair = std::minmax(by_mass[0], by_mass[1]);
    double densest = 0;
    for (Index a = 0; a < static_cast<Index>(left); ++a) {
      network.graph.for_each_edge(a, [&](Index b, float weight) {
        const double density = weight / (network.masses[a] * network.masses[b]);
        if (a < b && density > densest)
          std::tie(densest, pair) = std::pair(density, std::pair(a, b));
      });
    }
    auto step = first_indices(left);
    for (Index& label : step)
      label = label == pair.second ? pair.first : label - int{label > pair.second};
    network = contract(network.graph, network.masses, step, left - 1);
    merged = take(step, merged);
  }
  labels = take(merged, labels);
}

}  // namespace

CountedPartition leiden_with_count(const Graph& graph, std::size_t count, Objective objective,
                                   Seed seed) {
  if (count == 0 || count > graph.size()) {
    fail("{} domains cannot be made of {} cells; lower `n_domains`", count, graph.size());
  }
  if (count == 1) return {std::vector<Index>(graph.size(), 0), 0};
  const std::size_t least_size =
      crumb_size(graph.size(), std::min(0.01, 0.1 / static_cast<double>(count)));
  const Trials trials(graph, count, objective, seed);
  CountedPartition result = search_resolution(trials, count, least_size);
  auto& labels = result.labels;
  if (labels.empty()) labels = first_indices(graph.size());
  auto polished = labels;
  trials.polish(result.resolution, polished);
  if (count_at_least(polished, least_size) >= count) labels = std::move(polished);

  number_by_size(labels);
  const auto kept = static_cast<Index>(std::max(count, count_at_least(labels, least_size)));
  for (Index& label : labels) label = label < kept ? label : kUnassigned;
  fill_from_neighbors(graph, labels);
  // What no label reaches is a crumb cut off from the rest of the graph.
  std::replace(labels.begin(), labels.end(), kUnassigned, 0);
  merge_down(graph, trials.masses(), count, labels);
  number_by_size(labels);
  return result;
}

}  // namespace parcella
