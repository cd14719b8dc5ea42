#pragma once

// One node's part of Operations::normalize, for every back end.

#include "methods/sgae/operations.hpp"

namespace parcella::autoencoder {

constexpr float degree_with_loop(const GraphView& graph, const Pruning& pruning, std::size_t node) {
  float degree = 1;
  for (auto at = graph.offsets[node]; at < graph.offsets[node + 1]; ++at) {
    degree += pruning.weight(graph, at);
  }
  return degree;
}

/// `roots` has 1 / √degree_with_loop of each node.
constexpr void normalize_row(const Normalization& normalization, const Pruning& pruning,
                             const float* roots, const SparseMatrix& out, std::size_t node) {
  const auto [mixing, keeps_means] = normalization;
  const GraphView& graph = out.pattern;
  const float own = roots[node];
  float sum = 0;
  for (auto at = graph.offsets[node]; at < graph.offsets[node + 1]; ++at) {
    const float other = roots[graph.targets[at]];
    const float least = std::min(own, other);
    const float factor = keeps_means ? least * least : own * other;
    out.values.data[at] = mixing * pruning.weight(graph, at) * factor;
    sum += out.values.data[at];
  }
  out.diagonal.data[node] = keeps_means ? 1 - sum : 1 - mixing + mixing * own * own;
}

}  // namespace parcella::autoencoder
