#pragma once

#include <vector>

#include "parcella/core/graph.hpp"

namespace parcella {

/// Nodes gathered into small connected pools, of about one node with its neighbours each.
struct Pooling {
  std::vector<Index> pools;  ///< Per node. Pools are numbered in the order of the nodes.
  Graph graph;               ///< Among the pools.
};

Pooling pool_neighbors(const Graph& graph);

}  // namespace parcella
