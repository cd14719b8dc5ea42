#include "parcella/cluster/cleanup.hpp"

#include <cmath>

#include "cluster/network.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/core/table.hpp"

namespace parcella {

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
  std::vector<float> sums(count_labels(labels).size());
  WeightTally tally(sums);
  std::vector<Index> front;
  for (Index cell = 0; cell < static_cast<Index>(labels.size()); ++cell) {
    if (labels[cell] < 0) front.push_back(cell);
  }
  while (!front.empty()) {
    std::vector<std::pair<Index, Index>> filled;
    for (const Index cell : front) {
      tally.expect(graph.degree(cell));
      graph.for_each_edge(cell, [&](Index other, float weight) {
        if (labels[other] >= 0) tally.add(labels[other], weight);
      });
      std::pair<float, Index> best{0, kUnassigned};
      tally.drain([&](Index label, float weight) { best = std::max(best, {weight, label}); });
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

void smooth_labels(const Graph& graph, std::vector<Index>& labels) {
  std::vector<Index> smoothed(labels.size());
  parallel_for(
      labels.size(),
      [&](std::size_t cell) {
        // Boyer and Moore's vote finds the only label that can have a majority.
        const auto neighbors = graph.neighbors(cell);
        Index candidate = kUnassigned;
        int lead = 0;
        for (const Index other : neighbors) {
          if (lead == 0) candidate = labels[other];
          lead += labels[other] == candidate ? 1 : -1;
        }
        std::size_t votes = 0;
        for (const Index other : neighbors) votes += std::size_t{labels[other] == candidate};
        smoothed[cell] = candidate >= 0 && 2 * votes > neighbors.size() ? candidate : labels[cell];
      },
      kCellBlock);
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
