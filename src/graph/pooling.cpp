#include "parcella/graph/pooling.hpp"

namespace parcella {

Pooling pool_neighbors(const Graph& graph) {
  // A node whose neighbours are all free founds a pool with them. Each node left has a neighbour in
  // one of these, and joins the smallest such pool.
  std::vector<Index> founded(graph.size(), -1);
  std::vector<std::size_t> sizes;
  for (std::size_t node = 0; node < graph.size(); ++node) {
    const auto neighbors = graph.neighbors(node);
    const auto is_taken = [&](Index other) { return founded[other] >= 0; };
    if (founded[node] >= 0 || std::any_of(neighbors.begin(), neighbors.end(), is_taken)) continue;
    founded[node] = static_cast<Index>(sizes.size());
    for (const Index neighbor : neighbors) founded[neighbor] = founded[node];
    sizes.push_back(1 + neighbors.size());
  }
  std::vector<Index> pools = founded;
  for (std::size_t node = 0; node < graph.size(); ++node) {
    if (founded[node] >= 0) continue;
    for (const Index neighbor : graph.neighbors(node)) {
      const Index pool = founded[neighbor];
      if (pool >= 0 && (pools[node] < 0 || sizes[pool] < sizes[pools[node]])) pools[node] = pool;
    }
    ++sizes[pools[node]];
  }
  std::vector<Edge> edges;
  for (std::size_t node = 0; node < graph.size(); ++node) {
    for (const Index neighbor : graph.neighbors(node)) {
      if (pools[node] < pools[neighbor]) edges.push_back({pools[node], pools[neighbor]});
    }
  }
  return {std::move(pools), Graph::from_edges(sizes.size(), edges)};
}

}  // namespace parcella
