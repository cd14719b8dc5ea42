#pragma once

#include <span>
#include <vector>

#include "parcella/core/matrix.hpp"

namespace parcella {

struct Edge {
  Index from;
  Index to;
};

/// An undirected graph without loops, as compressed sparse rows. Each edge is stored at both ends.
struct Graph {
  std::vector<std::size_t> offsets{0};
  std::vector<Index> targets;  ///< Ascending within a node.
  std::vector<float> weights;  ///< Parallel to `targets`, or empty if the graph has none.

  /// Loops and repeats are dropped.
  static Graph from_edges(std::size_t nodes, std::span<const Edge> edges);

  std::size_t size() const { return offsets.size() - 1; }
  std::size_t edge_count() const { return targets.size() / 2; }
  std::size_t degree(std::size_t node) const { return offsets[node + 1] - offsets[node]; }
  std::span<const Index> neighbors(std::size_t node) const {
    return {targets.data() + offsets[node], degree(node)};
  }
  /// Calls visit(neighbor, weight), with a weight of 1 if the graph has none.
  template <class Visit>
  void for_each_edge(std::size_t node, Visit&& visit) const {
    for (std::size_t at = offsets[node], end = offsets[node + 1]; at < end; ++at) {
      visit(targets[at], weights.empty() ? 1.0F : weights[at]);
    }
  }
  /// Each edge once, with from < to.
  std::vector<Edge> edges() const;
};

/// The graph among `nodes`, which must ascend, numbered by their position there. Keeps weights.
Graph subgraph(const Graph& graph, std::span<const Index> nodes);

/// Components numbered by their first node. With `labels`, only edges within one label count, and
/// nodes with a negative label get -1.
std::vector<Index> connected_components(const Graph& graph, std::span<const Index> labels = {});

}  // namespace parcella
