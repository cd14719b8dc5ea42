#pragma once

#include <span>
#include <utility>
#include <vector>

#include "parcella/cluster/leiden.hpp"

namespace parcella {

/// A graph whose nodes stand for groups of cells. Both objectives have one form on it: the weight
/// inside communities, less a penalty times the product of the masses of each pair of nodes there.
struct Network {
  Graph graph;  ///< Its neighbours are in no particular order.
  std::vector<double> masses;
};

/// Cells for the Potts model, and weighted degrees for modularity.
std::vector<double> node_masses(const Graph& graph, Objective objective);

double pair_penalty(std::span<const double> masses, Objective objective, double resolution);

/// One node per label, from 0 to count − 1. Edges inside a label are dropped.
Network contract(const Graph& graph, std::span<const double> masses, std::span<const Index> labels,
                 std::size_t count);

/// The weight inside the labels, less the penalty times half of each label's squared mass.
double network_quality(const Graph& graph, std::span<const double> masses, double penalty,
                       std::span<const Index> labels);

/// Leiden's iterations from `labels`, which lie below the number of nodes.
void optimize_labels(const Graph& graph, std::span<const double> masses, double penalty,
                     std::span<const std::uint8_t> fixed, int iterations, Seed seed,
                     std::vector<Index>& labels);

/// Sums edge weights by label. Looking up, adding and clearing are separate loops, because a store
/// whose address waits on a load holds up every later load; one fused loop takes three times as
/// long.
class WeightTally {
 public:
  /// Tallies that never meet the same label may share `sums`, which starts and ends as zeros.
  explicit WeightTally(std::span<float> sums) : sums_(sums.data()) {}

  /// Adds each of the node's edges to label_of(neighbor).
  template <class LabelOf>
  void add_edges(const Graph& graph, std::size_t node, LabelOf&& label_of) {
    const auto neighbors = graph.neighbors(node);
    const std::size_t count = neighbors.size();
    if (labels_.size() < met_ + count) labels_.resize(2 * (met_ + count));
    Index* labels = labels_.data() + met_;
    met_ += count;
    for (std::size_t i = 0; i < count; ++i) labels[i] = label_of(neighbors[i]);
    if (graph.weights.empty()) {
      for (std::size_t i = 0; i < count; ++i) sums_[labels[i]] += 1;
      return;
    }
    const float* weights = graph.weights.data() + graph.offsets[node];
    std::size_t i = 0;
    for (; i + 4 <= count; i += 4) {
      float* const sums[] = {sums_ + labels[i], sums_ + labels[i + 1], sums_ + labels[i + 2],
                             sums_ + labels[i + 3]};
      for (std::size_t j = 0; j < 4; ++j) *sums[j] += weights[i + j];
    }
    for (; i < count; ++i) sums_[labels[i]] += weights[i];
  }

  /// The label of each edge added, so with repeats.
  std::span<const Index> labels() const { return {labels_.data(), met_}; }
  float sum(Index label) const { return sums_[label]; }
  /// Returns the label's sum and zeroes it.
  float take(Index label) { return std::exchange(sums_[label], 0.0F); }
  void clear() {
    for (const Index label : labels()) sums_[label] = 0;
    met_ = 0;
  }
  /// `clear`, for when every label has been taken.
  void forget() { met_ = 0; }

 private:
  float* sums_;
  std::vector<Index> labels_;
  std::size_t met_ = 0;
};

/// The nodes of each label, stored end to end.
struct LabelledNodes {
  /// Within a label the nodes keep the order of `order`, or ascend if that is empty.
  LabelledNodes(std::span<const Index> labels, std::size_t count,
                std::span<const Index> order = {});

  std::span<const Index> of(std::size_t label) const {
    return std::span(nodes).subspan(starts[label], starts[label + 1] - starts[label]);
  }

  std::vector<Index> starts;
  std::vector<Index> nodes;
};

}  // namespace parcella
