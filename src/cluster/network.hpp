#pragma once

#include <span>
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

/// Sums positive weights by label and remembers which labels it met, so that clearing is cheap.
class WeightTally {
 public:
  /// Tallies that never meet the same label may share `sums`, which starts and ends as zeros.
  explicit WeightTally(std::span<float> sums) : sums_(sums) {}

  /// Call before adding up to `count` weights.
  void expect(std::size_t count) {
    if (labels_.size() < met_ + count) labels_.resize(met_ + count);
  }
  void add(Index label, float weight) {
    labels_[met_] = label;
    met_ += static_cast<std::size_t>(sums_[label] == 0);
    sums_[label] += weight;
  }
  float sum(Index label) const { return sums_[label]; }
  /// Calls visit(label, sum) in order of first appearance, and clears the tally.
  template <class Visit>
  void drain(Visit&& visit) {
    for (std::size_t i = 0; i < met_; ++i) {
      visit(labels_[i], sums_[labels_[i]]);
      sums_[labels_[i]] = 0;
    }
    met_ = 0;
  }

 private:
  std::span<float> sums_;
  std::vector<Index> labels_;
  std::size_t met_ = 0;
};

/// The nodes of each label, stored end to end.
struct Members {
  /// Within a label the nodes keep the order of `order`, or ascend if that is empty.
  Members(std::span<const Index> labels, std::size_t count, std::span<const Index> order = {});

  std::span<const Index> of(std::size_t label) const {
    return std::span(nodes).subspan(starts[label], starts[label + 1] - starts[label]);
  }

  std::vector<Index> starts;
  std::vector<Index> nodes;
};

}  // namespace parcella
