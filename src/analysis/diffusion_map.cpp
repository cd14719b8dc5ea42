#include "analysis/diffusion_map.hpp"

#include <cmath>
#include <numeric>

#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

/// Weights that are 1 up to the nearest distinct neighbour and then decay, at the rate that makes
/// them sum to log2 of the neighbourhood's size.
void to_memberships(std::span<float> distances) {
  const auto distinct = std::upper_bound(distances.begin(), distances.end(), 0.0F);
  const float nearest = distinct == distances.end() ? 0 : *distinct;
  const float mean =
      std::accumulate(distances.begin(), distances.end(), 0.0F) / (distances.size() + 1);
  const auto weight = [&](float distance, float width) {
    return distance <= nearest ? 1 : std::exp((nearest - distance) / width);
  };
  const double target = std::log2(distances.size() + 1);
  float low = 1e-3F * mean;
  float high = 10 * distances.back();
  for (int round = 0; round < 16; ++round) {
    const float width = std::sqrt(low) * std::sqrt(high);
    double sum = 0;
    for (const float distance : distances) sum += weight(distance, width);
    (sum > target ? high : low) = width;
  }
  // A weight that vanished would cut a graph that its edges show as connected.
  for (float& distance : distances) distance = std::max(weight(distance, high), 1e-12F);
}

/// Divides each weight by the product of its ends' strengths to that power.
void normalize(Graph& graph, double power) {
  std::vector<float> factors(graph.size());
  for (std::size_t node = 0; node < graph.size(); ++node) {
    double strength = 0;
    graph.for_each_edge(node, [&](Index, float weight) { strength += weight; });
    factors[node] = std::pow(strength, -power);
  }
  for (std::size_t node = 0; node < graph.size(); ++node) {
    for (std::size_t at = graph.offsets[node]; at < graph.offsets[node + 1]; ++at) {
      graph.weights[at] *= factors[node] * factors[graph.targets[at]];
    }
  }
}

}  // namespace

Graph fuzzy_graph(const Neighbors& neighbors) {
  Matrix<float> memberships = neighbors.distances;
  const std::size_t nodes = memberships.rows();
  parallel_for(nodes, [&](std::size_t node) { to_memberships(memberships.row(node)); }, kCellBlock);
  const auto membership = [&](Index from, Index to) {
    const auto row = neighbors.indices.row(from);
    const auto found = std::find(row.begin(), row.end(), to);
    return found == row.end() ? 0 : memberships(from, found - row.begin());
  };
  Graph graph = Graph::from_edges(nodes, neighbor_edges(neighbors, memberships.cols()));
  graph.weights.resize(graph.targets.size());
  parallel_for(
      nodes,
      [&](std::size_t node) {
        for (std::size_t at = graph.offsets[node]; at < graph.offsets[node + 1]; ++at) {
          const float out = membership(node, graph.targets[at]);
          const float in = membership(graph.targets[at], node);
          graph.weights[at] = out + in - out * in;
        }
      },
      kCellBlock);
  return graph;
}

Matrix<float> diffusion_map(Graph graph) {
  constexpr std::size_t kComponents = 10;
  normalize(graph, 1);    // Takes out the density of cells.
  normalize(graph, 0.5);  // The symmetric form of the walk's transitions.
  const auto apply = [&](const double* in, double* out) {
    parallel_for(
        graph.size(),
        [&](std::size_t node) {
          double sum = 0;
          graph.for_each_edge(node, [&](Index other, float weight) { sum += weight * in[other]; });
          out[node] = sum;
        },
        kCellBlock);
  };
  const auto pairs = largest_eigen(graph.size(), std::min(kComponents, graph.size() - 1), apply);
  // The first is the stationary state. scanpy takes every eigenvalue above 0.9994 for one too,
  // which drops the main direction of a long trajectory through many cells; here it is kept.
  Matrix<float> map(pairs.vectors.view().slice_cols(1, pairs.values.size()));
  for (std::size_t j = 0; j < map.cols(); ++j) {
    const double value = pairs.values[j + 1];
    const double all_walks = value / std::max(1 - value, 1e-6);
    for (std::size_t node = 0; node < map.rows(); ++node) map(node, j) *= all_walks;
  }
  return map;
}

}  // namespace parcella
