#include "methods/sgae/adjacency.hpp"

#include <cmath>
#include <limits>

#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella::autoencoder {
namespace {
constexpr std::size_t kNodeBlock = 512;
}  // namespace

SparseMatrix normalized_adjacency(const Graph& graph, std::span<const float> weights,
                                  double mixing) {
  std::vector<float> inverse_roots(graph.size());
  const auto weigh_node = [&](std::size_t node) {
    float degree = 1;
    for (auto at = graph.offsets[node]; at < graph.offsets[node + 1]; ++at) degree += weights[at];
    inverse_roots[node] = 1 / std::sqrt(degree);
  };
  parallel_for(graph.size(), weigh_node, kNodeBlock);

  SparseMatrix matrix{&graph, std::vector<float>(weights.size()), std::vector<float>(graph.size())};
  const auto share = static_cast<float>(mixing);
  const auto fill_row = [&](std::size_t node) {
    const float factor = share * inverse_roots[node];
    matrix.diagonal[node] = 1 - share + factor * inverse_roots[node];
    for (auto at = graph.offsets[node]; at < graph.offsets[node + 1]; ++at) {
      matrix.values[at] = factor * weights[at] * inverse_roots[graph.targets[at]];
    }
  };
  parallel_for(graph.size(), fill_row, kNodeBlock);
  return matrix;
}

float similarity_floor(const Graph& graph, std::span<const float> similarities, double share) {
  std::vector<float> once(similarities.size() + 1);
  std::size_t count = 0;
  for (std::size_t node = 0; node < graph.size(); ++node) {
    for (auto at = graph.offsets[node]; at < graph.offsets[node + 1]; ++at) {
      once[count] = similarities[at];
      count += static_cast<int>(static_cast<Index>(node) < graph.targets[at]) &
               static_cast<int>(graph.weights[at] > 0) &
               static_cast<int>(std::isfinite(similarities[at]));
    }
  }
  if (count == 0 || share == 0) return std::numeric_limits<float>::lowest();
  once.resize(count);
  return static_cast<float>(quantile(std::move(once), share));
}

Graph sample_non_edges(const Graph& graph, Random& random) {
  std::vector<Index> role = first_indices(graph.size());
  random.shuffle(role);
  std::vector<Index> player(graph.size());
  Graph pairs{std::vector<std::size_t>(graph.size() + 1), std::vector<Index>(graph.targets.size()),
              std::vector<float>(graph.targets.size())};
  for (std::size_t node = 0; node < graph.size(); ++node) {
    player[role[node]] = static_cast<Index>(node);
    pairs.offsets[node + 1] = pairs.offsets[node] + graph.degree(role[node]);
  }
  const auto fill_row = [&](std::size_t node) {
    const auto neighbors = graph.neighbors(node);
    std::size_t at = pairs.offsets[node];
    graph.for_each_edge(role[node], [&](Index target, float weight) {
      const Index other = player[target];
      const bool is_edge = !neighbors.empty() && other >= neighbors.front() &&
                           other <= neighbors.back() &&
                           std::binary_search(neighbors.begin(), neighbors.end(), other);
      pairs.targets[at] = other;
      pairs.weights[at++] = is_edge ? 0 : weight;
    });
  };
  parallel_for(graph.size(), fill_row, kNodeBlock);
  return pairs;
}

}  // namespace parcella::autoencoder
