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

/// Consecutive nodes that no edge leaves, such as those of a sample.
struct Island {
  std::size_t begin;
  std::size_t end;
};

/// All nodes, in as many islands as hold some thousands each. Work that passes over the edges
/// many times stays in the cache if it finishes one island before the next.
std::vector<Island> find_islands(const Graph& graph);

/// The graph among `nodes`, which must ascend, numbered by their position there. Keeps weights.
Graph subgraph(const Graph& graph, std::span<const Index> nodes);

/// Components numbered by their first node. With `labels`, only edges within one label count, and
/// nodes with a negative label get -1.
std::vector<Index> connected_components(const Graph& graph, std::span<const Index> labels = {});

}  // namespace parcella
