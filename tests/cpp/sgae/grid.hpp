#pragma once

#include "parcella/core/graph.hpp"
#include "parcella/core/random.hpp"

namespace parcella::autoencoder {

/// A grid with some edges missing and random weights on the rest. Node 0 has no edge.
inline Graph ragged_grid(Index rows, Index cols, Seed seed) {
  Random random(seed);
  std::vector<Edge> edges;
  for (Index node = 1; node < rows * cols; ++node) {
    if ((node + 1) % cols != 0 && random.uniform() < 0.9) edges.push_back({node, node + 1});
    if (node + cols < rows * cols) edges.push_back({node, node + cols});
  }
  Graph graph = Graph::from_edges(static_cast<std::size_t>(rows) * cols, edges);
  for (Index node = 0; node < rows * cols; ++node) {
    for (const Index other : graph.neighbors(node)) {
      Random of_edge(std::min(node, other), std::max(node, other));
      graph.weights.push_back(static_cast<float>(0.2 + of_edge.uniform()));
    }
  }
  return graph;
}

}  // namespace parcella::autoencoder
