#include "parcella/core/graph.hpp"

#include <numeric>

#include "parcella/core/parallel.hpp"

namespace parcella {

Graph Graph::from_edges(std::size_t nodes, std::span<const Edge> edges) {
  auto starts = large_array<std::size_t>(nodes + 2);
  for (const auto [from, to] : edges) {
    if (from == to) continue;
    ++starts[from + 2];
    ++starts[to + 2];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  auto listed = large_array<Index>(starts.back());
  // Filling moves each cursor to its node's end, which is the next node's start.
  for (const auto [from, to] : edges) {
    if (from == to) continue;
    listed[starts[from + 1]++] = to;
    listed[starts[to + 1]++] = from;
  }

  Graph graph;
  graph.offsets = large_array<std::size_t>(nodes + 1);
  parallel_for(
      nodes,
      [&](std::size_t node) {
        const auto begin = listed.begin() + starts[node];
        const auto end = listed.begin() + starts[node + 1];
        std::sort(begin, end);
        graph.offsets[node + 1] = std::unique(begin, end) - begin;
      },
      kCellBlock);
  std::partial_sum(graph.offsets.begin(), graph.offsets.end(), graph.offsets.begin());
  graph.targets = large_array<Index>(graph.offsets.back());
  parallel_for(
      nodes,
      [&](std::size_t node) {
        std::copy_n(listed.begin() + starts[node], graph.degree(node),
                    graph.targets.begin() + graph.offsets[node]);
      },
      kCellBlock);
  return graph;
}

std::vector<Edge> Graph::edges() const {
  std::vector<Edge> edges;
  edges.reserve(edge_count());
  for (Index node = 0; node < static_cast<Index>(size()); ++node) {
    for (const Index neighbor : neighbors(node)) {
      if (node < neighbor) edges.push_back({node, neighbor});
    }
  }
  return edges;
}

std::vector<Island> find_islands(const Graph& graph) {
  std::vector<Island> islands;
  std::size_t begin = 0;
  std::size_t farthest = 0;
  for (std::size_t node = 0; node < graph.size(); ++node) {
    if (graph.degree(node) > 0)
      farthest = std::max<std::size_t>(farthest, graph.neighbors(node).back());
    const std::size_t end = node + 1;
    if (end == graph.size() || (farthest < end && end - begin >= kCellBlock)) {
      islands.push_back({begin, end});
      begin = end;
    }
  }
  return islands;
}

Graph subgraph(const Graph& graph, std::span<const Index> nodes) {
  std::vector<Index> position(graph.size(), -1);
  for (std::size_t i = 0; i < nodes.size(); ++i) position[nodes[i]] = static_cast<Index>(i);
  Graph part;
  for (const Index node : nodes) {
    graph.for_each_edge(node, [&](Index neighbor, float weight) {
      if (position[neighbor] < 0) return;
      part.targets.push_back(position[neighbor]);
      if (!graph.weights.empty()) part.weights.push_back(weight);
    });
    part.offsets.push_back(part.targets.size());
  }
  return part;
}

std::vector<Index> connected_components(const Graph& graph, std::span<const Index> labels) {
  std::vector<Index> component(graph.size(), -1);
  std::vector<Index> stack;
  Index count = 0;
  for (Index first = 0; first < static_cast<Index>(graph.size()); ++first) {
    if (component[first] >= 0 || (!labels.empty() && labels[first] < 0)) continue;
    component[first] = count;
    stack.push_back(first);
    while (!stack.empty()) {
      const Index node = stack.back();
      stack.pop_back();
      for (const Index neighbor : graph.neighbors(node)) {
        if (component[neighbor] >= 0 || (!labels.empty() && labels[neighbor] != labels[node])) {
          continue;
        }
        component[neighbor] = count;
        stack.push_back(neighbor);
      }
    }
    ++count;
  }
  return component;
}

}  // namespace parcella
