#include "parcella/cluster/leiden.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cluster/network.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

/// One level of the hierarchy that Leiden builds.
struct Level {
  const Graph& graph;
  std::span<const double> masses;
  std::span<const std::uint8_t> fixed;
  double penalty;

  std::size_t size() const { return graph.size(); }
  bool is_fixed(Index node) const { return !fixed.empty() && fixed[node] != 0; }
};

/// Random, yet one window of consecutive nodes at a time, whose edges then stay in the cache.
std::vector<Index> visiting_order(std::size_t nodes, Random& random) {
  constexpr std::size_t kWindow = 2048;
  auto windows = first_indices((nodes + kWindow - 1) / kWindow);
  random.shuffle(windows);
  std::vector<Index> order;
  order.reserve(nodes);
  for (const Index window : windows) {
    auto inside = first_indices(std::min(kWindow, nodes - window * kWindow));
    random.shuffle(inside);
    for (const Index offset : inside)
      order.push_back(window * static_cast<Index>(kWindow) + offset);
  }
  return order;
}

/// Moves nodes to their best community until none gains, revisiting the neighbours of each mover.
void move_nodes(const Level& level, std::vector<Index> queue, std::vector<Index>& labels) {
  // Sums of floats are inexact; without a margin two equal choices could swap for ever.
  constexpr double kMargin = 1 + 1e-6;
  const std::size_t nodes = level.size();
  std::vector<double> community_mass(nodes);
  std::vector<Index> community_size(nodes);
  for (std::size_t node = 0; node < nodes; ++node) {
    community_mass[labels[node]] += level.masses[node];
    ++community_size[labels[node]];
  }
  std::vector<Index> unused;
  for (Index label = 0; label < static_cast<Index>(nodes); ++label) {
    if (community_size[label] == 0) unused.push_back(label);
  }
  std::vector<float> sums(nodes);
  WeightTally tally(sums);
  std::vector<std::uint8_t> queued(nodes, 1);
  queue.push_back(0);  // A ring with one spare place, which may be written before it is claimed.
  const auto advance = [&](std::size_t& place, std::size_t step) {
    place += step;
    if (place == queue.size()) place = 0;
  };

  for (std::size_t head = 0, tail = nodes; head != tail; advance(head, 1)) {
    if (head % (1 << 16) == 0) check_interrupt();
    const Index node = queue[head];
    if (level.is_fixed(node)) continue;
    queued[node] = 0;
    const Index own = labels[node];
    const double mass = level.masses[node];
    const double cost = level.penalty * mass;
    tally.expect(level.graph.degree(node));
    level.graph.for_each_edge(node, [&](Index other, float w) { tally.add(labels[other], w); });

    Index best = own;
    double best_gain = tally.sum(own) * kMargin - cost * (community_mass[own] - mass);
    if (best_gain < 0 && community_size[own] > 1) {
      best = unused.back();
      best_gain = 0;
    }
    tally.drain([&](Index label, float weight) {
      const double gain = weight - cost * community_mass[label];
      best = gain > best_gain ? label : best;
      best_gain = std::max(gain, best_gain);
    });
    if (best == own) continue;

    if (community_size[best]++ == 0) unused.pop_back();
    if (--community_size[own] == 0) unused.push_back(own);
    community_mass[own] -= mass;
    community_mass[best] += mass;
    labels[node] = best;
    for (const Index other : level.graph.neighbors(node)) {
      const auto is_due =
          static_cast<std::uint8_t>((queued[other] ^ 1) & int{labels[other] != best});
      queue[tail] = other;
      queued[other] |= is_due;
      advance(tail, is_due);
    }
  }
}

/// Splits each community into well-connected pieces, named after one of their nodes. A node that is
/// still alone joins the piece where it gains most. Communities are independent of each other.
class Refinement {
 public:
  Refinement(const Level& level, const std::vector<Index>& labels)
      : level_(level),
        labels_(labels),
        piece_(first_indices(level.size())),
        mass_(level.masses.begin(), level.masses.end()),
        outward_(level.size()),
        sums_(level.size()),
        grown_(level.size()) {}

  std::vector<Index> run(std::size_t communities, std::span<const Index> order) && {
    parallel_for(
        level_.size(),
        [&](std::size_t node) {
          float inside = 0;
          level_.graph.for_each_edge(node, [&](Index other, float weight) {
            inside += weight * static_cast<float>(labels_[other] == labels_[node]);
          });
          outward_[node] = inside;
        },
        kCellBlock);
    const Members members(labels_, communities, order);
    const std::size_t block = 1 + communities * kCellBlock / level_.size();
    parallel_blocks(communities, block, [&](std::size_t begin, std::size_t end) {
      WeightTally tally(sums_);
      std::vector<std::pair<Index, float>> inside;
      for (std::size_t label = begin; label < end; ++label) {
        refine(members.of(label), tally, inside);
      }
    });
    return std::move(piece_);
  }

 private:
  void refine(std::span<const Index> nodes, WeightTally& tally,
              std::vector<std::pair<Index, float>>& inside) {
    double total = 0;
    Index anchor = -1;
    for (const Index node : nodes) {
      total += level_.masses[node];
      if (!level_.is_fixed(node)) continue;
      // Fixed nodes form one piece that takes no others, since those could never leave it.
      if (anchor < 0) anchor = node;
      piece_[node] = anchor;
      outward_[node] = -INFINITY;
    }
    const auto is_well_connected = [&](Index piece) {
      return outward_[piece] >= level_.penalty * mass_[piece] * (total - mass_[piece]);
    };
    for (const Index node : nodes) {
      if (grown_[node] != 0 || !is_well_connected(node)) continue;
      // Filtering without a branch first: which neighbours are inside is hard to predict.
      inside.resize(std::max(inside.size(), level_.graph.degree(node)));
      std::size_t count = 0;
      level_.graph.for_each_edge(node, [&](Index other, float weight) {
        inside[count] = {other, weight};
        count += static_cast<std::size_t>(labels_[other] == labels_[node]);
      });
      tally.expect(count);
      for (std::size_t i = 0; i < count; ++i) tally.add(piece_[inside[i].first], inside[i].second);

      Index best = node;
      double best_gain = 0;
      float tie = 0;
      tally.drain([&](Index piece, float weight) {
        const double gain = weight - level_.penalty * mass_[node] * mass_[piece];
        if (gain > best_gain && is_well_connected(piece)) {
          std::tie(best, best_gain, tie) = std::tuple(piece, gain, weight);
        }
      });
      if (best == node) continue;
      piece_[node] = best;
      grown_[best] = 1;
      mass_[best] += mass_[node];
      outward_[best] += outward_[node] - 2 * tie;
    }
  }

  const Level& level_;
  const std::vector<Index>& labels_;
  std::vector<Index> piece_;
  std::vector<double> mass_;
  std::vector<float> outward_;  ///< Per piece, its weight to the rest of its community.
  std::vector<float> sums_;
  std::vector<std::uint8_t> grown_;
};

/// Renumbers from 0 in order of appearance, which keeps neighbours close in memory.
std::size_t compact(std::vector<Index>& labels) {
  std::vector<Index> number(labels.size(), -1);
  Index count = 0;
  for (Index& label : labels) {
    if (number[label] < 0) number[label] = count++;
    label = number[label];
  }
  return count;
}

void optimize_level(const Level& level, Random& random, std::vector<Index>& labels) {
  const auto order = visiting_order(level.size(), random);
  move_nodes(level, order, labels);
  const std::size_t communities = compact(labels);
  if (communities == level.size()) return;

  auto pieces = Refinement(level, labels).run(communities, order);
  std::size_t count = compact(pieces);
  if (count == level.size()) {
    pieces = labels;
    count = communities;
  }
  const Network coarse = contract(level.graph, level.masses, pieces, count);
  std::vector<Index> coarse_labels(count);
  std::vector<std::uint8_t> coarse_fixed(level.fixed.empty() ? 0 : count);
  for (Index node = 0; node < static_cast<Index>(level.size()); ++node) {
    coarse_labels[pieces[node]] = labels[node];
    if (level.is_fixed(node)) coarse_fixed[pieces[node]] = 1;
  }
  optimize_level({coarse.graph, coarse.masses, coarse_fixed, level.penalty}, random, coarse_labels);
  for (std::size_t node = 0; node < level.size(); ++node)
    labels[node] = coarse_labels[pieces[node]];
}

std::vector<Index> starting_labels(std::size_t nodes, const LeidenOptions& options) {
  if ((!options.start.empty() && options.start.size() != nodes) ||
      (!options.fixed.empty() && options.fixed.size() != options.start.size())) {
    fail("Leiden needs one start label and one fixed flag for each of the {} nodes", nodes);
  }
  if (options.start.empty()) return first_indices(nodes);
  std::vector<Index> labels(options.start.begin(), options.start.end());
  auto next = static_cast<Index>(number_by_size(labels));
  for (std::size_t node = 0; node < nodes; ++node) {
    if (labels[node] >= 0) continue;
    if (!options.fixed.empty() && options.fixed[node] != 0) {
      fail("node {} is fixed, so it needs a start label", node);
    }
    labels[node] = next++;
  }
  return labels;
}

void restore_fixed_numbers(const LeidenOptions& options, std::vector<Index>& labels) {
  std::vector<Index> number(number_by_size(labels), -1);
  Index next = 0;
  for (std::size_t node = 0; node < options.fixed.size(); ++node) {
    if (options.fixed[node] == 0) continue;
    number[labels[node]] = options.start[node];
    next = std::max(next, options.start[node] + 1);
  }
  for (Index& value : number) {
    if (value < 0) value = next++;
  }
  for (Index& label : labels) label = number[label];
}

}  // namespace

void optimize_labels(const Graph& graph, std::span<const double> masses, double penalty,
                     std::span<const std::uint8_t> fixed, int iterations, Seed seed,
                     std::vector<Index>& labels) {
  Random random(seed);
  for (int iteration = 0; iteration < iterations; ++iteration) {
    optimize_level({graph, masses, fixed, penalty}, random, labels);
  }
}

LeidenResult leiden(const Graph& graph, const LeidenOptions& options) {
  if (!(options.resolution >= 0) || std::isinf(options.resolution)) {
    fail("--resolution is {}; give a positive number", options.resolution);
  }
  auto labels = starting_labels(graph.size(), options);
  const auto masses = node_masses(graph, options.objective);
  optimize_labels(graph, masses, pair_penalty(masses, options.objective, options.resolution),
                  options.fixed, options.iterations, options.seed, labels);
  restore_fixed_numbers(options, labels);
  const double quality = partition_quality(graph, labels, options.objective, options.resolution);
  return {std::move(labels), quality};
}

double partition_quality(const Graph& graph, std::span<const Index> labels, Objective objective,
                         double resolution) {
  const auto masses = node_masses(graph, objective);
  const double total = std::accumulate(masses.begin(), masses.end(), 0.0);
  const double quality =
      network_quality(graph, masses, pair_penalty(masses, objective, resolution), labels);
  if (objective == Objective::potts) return quality + resolution * total / 2;
  return total > 0 ? 2 * quality / total : 0;
}

}  // namespace parcella
