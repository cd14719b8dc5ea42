#pragma once

#include "cluster/network.hpp"

namespace parcella {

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
std::vector<Index> visiting_order(std::size_t nodes, Random& random);

/// Moves nodes to their best community, in sweeps over a visiting order. After the first sweep,
/// only the neighbours of movers are due.
void move_nodes(const Level& level, std::span<const Index> order, int most_sweeps,
                std::vector<Index>& labels);

}  // namespace parcella
