#include "parcella/graph/margin.hpp"

namespace parcella {

std::vector<Index> with_margin(const Graph& graph, std::vector<Index> nodes, int hops) {
  std::vector<bool> is_reached(graph.size());
  for (const Index node : nodes) is_reached[node] = true;
  std::size_t next = 0;
  for (int hop = 0; hop < hops; ++hop) {
    for (const std::size_t rim = nodes.size(); next < rim; ++next) {
      for (const Index neighbor : graph.neighbors(nodes[next])) {
        if (!is_reached[neighbor]) nodes.push_back(neighbor);
        is_reached[neighbor] = true;
      }
    }
  }
  std::sort(nodes.begin(), nodes.end());
  return nodes;
}

}  // namespace parcella
