#include "parcella/cluster/leiden.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cluster/local_moving.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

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
    const LabelledNodes members(labels_, communities, order);
    const std::size_t block = 1 + communities * kCellBlock / level_.size();
    parallel_blocks(communities, block, [&](std::size_t begin, std::size_t end) {
      WeightTally tally(sums_);
      for (std::size_t label = begin; label < end; ++label) refine(members.of(label), tally);
    });
    return std::move(piece_);
  }

 private:
  void refine(std::span<const Index> nodes, WeightTally& tally) {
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
      // Edges that leave the community go to the node's own piece, which is no candidate.
      const Index label = labels_[node];
      tally.add_edges(level_.graph, node, [&](Index other) {
        return piece_[node + (other - node) * Index{labels_[other] == label}];
      });
      tally.take(node);
      const double cost = level_.penalty * mass_[node];
      Index best = node;
      double best_gain = 0;
      for (const Index piece : tally.labels()) {
        const double gain =
            (tally.sum(piece) - cost * mass_[piece]) * double(is_well_connected(piece));
        best = gain > best_gain ? piece : best;
        best_gain = std::max(gain, best_gain);
      }
      const float tie = tally.sum(best);
      tally.clear();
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

/// One of Leiden's iterations, from this level down. Nodes also move on the way back, which does as
/// much good as a second iteration at a fifth of its cost, and lets the way down be brief.
void optimize_level(const Level& level, Random& random, std::vector<Index>& labels) {
  constexpr int kSweepsDown = 4;
  constexpr int kSweepsBack = 100;
  const auto order = visiting_order(level.size(), random);
  move_nodes(level, order, kSweepsDown, labels);
  const std::size_t communities = compact(labels);
  if (communities == level.size()) return;

  auto pieces = Refinement(level, labels).run(communities, order);
  std::size_t count = compact(pieces);
  if (count == level.size()) {
    pieces = labels;
    count = communities;
  }
  {
    const Network coarse = contract(level.graph, level.masses, pieces, count);
    std::vector<Index> coarse_labels(count);
    std::vector<std::uint8_t> coarse_fixed(level.fixed.empty() ? 0 : count);
    for (Index node = 0; node < static_cast<Index>(level.size()); ++node) {
      coarse_labels[pieces[node]] = labels[node];
      if (level.is_fixed(node)) coarse_fixed[pieces[node]] = 1;
    }
    optimize_level({coarse.graph, coarse.masses, coarse_fixed, level.penalty}, random,
                   coarse_labels);
    labels = take(coarse_labels, pieces);
  }
  move_nodes(level, order, kSweepsBack, labels);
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
    fail("`resolution` is {}; give a positive number", options.resolution);
  }
  auto labels = starting_labels(graph.size(), options);
  const auto masses = node_masses(graph, options.objective);
  const auto affordable =
      static_cast<int>(std::clamp<std::size_t>(200'000 / (graph.size() + 1), 1, 4));
  optimize_labels(graph, masses, pair_penalty(masses, options.objective, options.resolution),
                  options.fixed, options.iterations.value_or(affordable), options.seed, labels);
  labels = connected_components(graph, labels);  // The last moves may have cut a community in two.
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
