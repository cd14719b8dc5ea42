#include "cluster/network.hpp"

#include <numeric>

#include "parcella/core/huge_pages.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

constexpr std::size_t kGroup = 4;

/// Empties the tally into the arrays, each label once, and returns their number. It may write one
/// place past that.
std::size_t move_sums(WeightTally& tally, Index* targets, float* weights) {
  const auto labels = tally.labels();
  std::size_t filled = 0;
  const auto put = [&](Index label, float sum) {
    targets[filled] = label;
    weights[filled] = sum;
    filled += static_cast<std::size_t>(sum > 0);
  };
  std::size_t i = 0;
  for (; i + kGroup <= labels.size(); i += kGroup) {
    Index group[kGroup];
    float sums[kGroup];
    for (std::size_t j = 0; j < kGroup; ++j) group[j] = labels[i + j];
    for (std::size_t j = 0; j < kGroup; ++j) sums[j] = tally.take(group[j]);
    for (std::size_t j = 0; j < kGroup; ++j) put(group[j], sums[j]);
  }
  for (; i < labels.size(); ++i) put(labels[i], tally.take(labels[i]));
  tally.forget();
  return filled;
}

}  // namespace

std::vector<double> node_masses(const Graph& graph, Objective objective) {
  std::vector<double> masses(graph.size(), objective == Objective::potts ? 1 : 0);
  for (std::size_t node = 0; objective == Objective::modularity && node < graph.size(); ++node) {
    graph.for_each_edge(node, [&](Index /*neighbor*/, float weight) { masses[node] += weight; });
  }
  return masses;
}

double pair_penalty(std::span<const double> masses, Objective objective, double resolution) {
  if (objective == Objective::potts) return resolution;
  const double total = std::accumulate(masses.begin(), masses.end(), 0.0);
  return total > 0 ? resolution / total : 0;
}

double network_quality(const Graph& graph, std::span<const double> masses, double penalty,
                       std::span<const Index> labels) {
  const auto add_inside = [&](std::size_t begin, std::size_t end, double* sum) {
    double inside = 0;
    for (std::size_t node = begin; node < end; ++node) {
      graph.for_each_edge(node, [&](Index other, float weight) {
        inside += weight * static_cast<float>(labels[other] == labels[node]);
      });
    }
    *sum += inside / 2;
  };
  const double inside = parallel_sum(graph.size(), 1, add_inside, kCellBlock)[0];
  std::vector<double> label_mass(count_labels(labels).size());
  for (std::size_t node = 0; node < graph.size(); ++node) label_mass[labels[node]] += masses[node];
  return inside -
         penalty *
             std::inner_product(label_mass.begin(), label_mass.end(), label_mass.begin(), 0.0) / 2;
}

LabelledNodes::LabelledNodes(std::span<const Index> labels, std::size_t count,
                             std::span<const Index> order)
    : starts(count + 2, 0), nodes(labels.size()) {
  for (const Index label : labels) ++starts[label + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const Index node = order.empty() ? static_cast<Index>(i) : order[i];
    nodes[starts[labels[node] + 1]++] = node;
  }
}

Network contract(const Graph& graph, std::span<const double> masses, std::span<const Index> labels,
                 std::size_t count) {
  const LabelledNodes members(labels, count);
  Network coarse{.masses = std::vector<double>(count)};
  coarse.graph.offsets.assign(count + 1, 0);
  // Each block needs a tally as long as the labels, so there are few.
  const std::size_t block = std::max<std::size_t>(count / 16 + 1, graph.size() < 4096 ? count : 1);
  std::vector<Graph> parts((count + block - 1) / block);
  parallel_blocks(count, block, [&](std::size_t begin, std::size_t end) {
    Graph& part = parts[begin / block];
    std::size_t most = 0;
    for (Index at = members.starts[begin]; at < members.starts[end]; ++at) {
      most += graph.degree(members.nodes[at]);
    }
    part.targets = large_array<Index>(std::min(most, (end - begin) * count) + 1);
    part.weights = large_array<float>(part.targets.size());
    std::vector<float> sums(count);
    WeightTally tally(sums);
    std::size_t filled = 0;
    for (std::size_t label = begin; label < end; ++label) {
      for (const Index node : members.of(label)) {
        coarse.masses[label] += masses[node];
        tally.add_edges(graph, node, [&](Index other) { return labels[other]; });
      }
      tally.take(static_cast<Index>(label));
      const std::size_t degree = move_sums(tally, &part.targets[filled], &part.weights[filled]);
      coarse.graph.offsets[label + 1] = degree;
      filled += degree;
    }
    part.targets.resize(filled);
    part.weights.resize(filled);
  });

  auto& [offsets, targets, weights] = coarse.graph;
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  targets.reserve(offsets.back());
  weights.reserve(offsets.back());
  for (Graph& part : parts) {
    targets.insert(targets.end(), part.targets.begin(), part.targets.end());
    weights.insert(weights.end(), part.weights.begin(), part.weights.end());
    part = {};
  }
  return coarse;
}

}  // namespace parcella
