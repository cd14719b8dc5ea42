#include "parcella/cluster/cleanup.hpp"

#include <cmath>

#include "cluster/network.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/core/table.hpp"

namespace parcella {
namespace {

Index majority_label(const Graph& graph, const std::vector<Index>& labels, std::size_t cell) {
  const auto neighbors = graph.neighbors(cell);
  const auto holds_half = [&](Index label, std::size_t more) {
    std::size_t votes = 0;
    for (const Index other : neighbors) votes += std::size_t{labels[other] == label};
    return 2 * votes >= neighbors.size() + more;
  };
  if (holds_half(labels[cell], 0)) return labels[cell];
  // Boyer and Moore's vote finds the only label that can have a majority.
  Index candidate = kUnassigned;
  int lead = 0;
  for (const Index other : neighbors) {
    if (lead == 0) candidate = labels[other];
    lead += labels[other] == candidate ? 1 : -1;
  }
  return candidate >= 0 && holds_half(candidate, 1) ? candidate : labels[cell];
}

}  // namespace

std::size_t crumb_size(std::size_t cells, double share) {
  constexpr std::size_t kMostCellsCounted = 100'000;
  return static_cast<std::size_t>(
      std::ceil(share * static_cast<double>(std::min(cells, kMostCellsCounted))));
}

void drop_small(std::vector<Index>& labels, std::size_t least_size) {
  const auto sizes = count_labels(labels);
  for (Index& label : labels) {
    if (label >= 0 && sizes[label] < least_size) label = kUnassigned;
  }
}

void fill_from_neighbors(const Graph& graph, std::vector<Index>& labels) {
  const auto none = static_cast<Index>(count_labels(labels).size());
  std::vector<float> sums(none + 1);
  WeightTally tally(sums);
  std::vector<Index> front;
  for (Index cell = 0; cell < static_cast<Index>(labels.size()); ++cell) {
    if (labels[cell] < 0) front.push_back(cell);
  }
  while (!front.empty()) {
    std::vector<std::pair<Index, Index>> filled;
    for (const Index cell : front) {
      tally.add_edges(graph, cell,
                      [&](Index other) { return labels[other] < 0 ? none : labels[other]; });
      std::pair<float, Index> best{0, kUnassigned};
      for (const Index label : tally.labels()) {
        if (label != none) best = std::max(best, {tally.sum(label), label});
      }
      tally.clear();
      if (best.second >= 0) filled.emplace_back(cell, best.second);
    }
    for (const auto& [cell, label] : filled) labels[cell] = label;
    front.clear();
    for (const auto& [cell, label] : filled) {
      for (const Index other : graph.neighbors(cell)) {
        if (labels[other] < 0) front.push_back(other);
      }
    }
    std::sort(front.begin(), front.end());
    front.erase(std::unique(front.begin(), front.end()), front.end());
  }
}

void smooth_labels(const Graph& graph, std::vector<Index>& labels, int rounds) {
  std::vector<Index> smoothed = labels;
  std::vector<Index> next(labels.size());
  for (int round = 0; round < rounds; ++round) {
    parallel_for(
        labels.size(),
        [&](std::size_t cell) { next[cell] = majority_label(graph, smoothed, cell); }, kCellBlock);
    smoothed.swap(next);
  }
  // Giving one label its cells back can take the last ones from another.
  const std::size_t count = count_labels(labels).size();
  for (bool restored = true; restored;) {
    restored = false;
    auto sizes = count_labels(smoothed);
    sizes.resize(count);
    for (std::size_t cell = 0; cell < labels.size(); ++cell) {
      if (labels[cell] < 0 || sizes[labels[cell]] > 0) continue;
      smoothed[cell] = labels[cell];
      restored = true;
    }
  }
  labels = std::move(smoothed);
}

std::vector<float> share_inside(const Graph& graph, std::span<const Index> labels) {
  std::vector<float> shares(labels.size());
  parallel_for(
      labels.size(),
      [&](std::size_t cell) {
        float inside = 0;
        float total = 0;
        graph.for_each_edge(cell, [&](Index other, float weight) {
          inside += weight * static_cast<float>(labels[other] == labels[cell]);
          total += weight;
        });
        shares[cell] = labels[cell] >= 0 && total > 0 ? inside / total : 0;
      },
      kCellBlock);
  return shares;
}

}  // namespace parcella
