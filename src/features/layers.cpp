#include "parcella/features/layers.hpp"

#include <array>
#include <cmath>

#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/features/diffusion.hpp"

namespace parcella {
namespace {

constexpr float kSharpness = 20;
constexpr int kTensorReach = 4;

/// An edge's direction e as the entries xx, yy, xy, zz, xz and yz of e·eᵀ, with those off the
/// diagonal times √2. The dot product of two of these is the squared cosine between their edges.
using Direction = std::array<float, 6>;

Direction direction_of(const Matrix<double>& coordinates, std::size_t from, std::size_t to) {
  std::array<float, 3> step{};
  for (std::size_t j = 0; j < coordinates.cols(); ++j) {
    step[j] = static_cast<float>(coordinates(to, j) - coordinates(from, j));
  }
  const auto [x, y, z] = step;
  const float scale = 1 / std::max(x * x + y * y + z * z, 1e-30F);
  const float mixed = scale * std::sqrt(2.0F);
  return {scale * x * x, scale * y * y, mixed * x * y, scale * z * z, mixed * x * z, mixed * y * z};
}

/// Per node: the summed change along its edges, and then the tensor of how it varies by direction.
Matrix<float> local_tensors(const Graph& graph, const Matrix<double>& coordinates,
                            const Matrix<float>& values) {
  const std::size_t entries = coordinates.cols() == 2 ? 3 : 6;
  Matrix<float> tensors(graph.size(), entries == 3 ? 4 : 8);
  const auto measure = [&](std::size_t node) {
    const auto tensor = tensors.row(node);
    Direction directions{};
    for (const Index neighbor : graph.neighbors(node)) {
      const float change = squared_distance(values.row(node), values.row(neighbor));
      const Direction direction = direction_of(coordinates, node, neighbor);
      tensor[0] += change;
      for (std::size_t j = 0; j < entries; ++j) {
        tensor[1 + j] += change * direction[j];
        directions[j] += direction[j];
      }
    }
    // Taking out the mean change keeps the mere layout of the edges from looking like a layer.
    const float mean = tensor[0] / static_cast<float>(std::max<std::size_t>(graph.degree(node), 1));
    for (std::size_t j = 0; j < entries; ++j) tensor[1 + j] -= mean * directions[j];
  };
  parallel_for(graph.size(), measure, kCellBlock);
  return tensors;
}

}  // namespace

Graph along_layers(const Graph& graph, const Matrix<double>& coordinates,
                   const SpatialFactors& factors, int rounds) {
  auto tensors =
      local_tensors(graph, coordinates, diffuse(graph, factors.weighted_scores(), rounds));
  tensors = diffuse(graph, std::move(tensors), kTensorReach * rounds);
  const std::size_t entries = std::min<std::size_t>(tensors.cols() - 1, 6);
  Graph weighted = graph;
  weighted.weights = large_array<float>(graph.targets.size());
  const auto weigh = [&](std::size_t node) {
    for (std::size_t at = graph.offsets[node]; at < graph.offsets[node + 1]; ++at) {
      const Index neighbor = graph.targets[at];
      const Direction direction = direction_of(coordinates, node, neighbor);
      float across = 0;
      for (std::size_t j = 0; j < entries; ++j) {
        across += direction[j] * (tensors(node, 1 + j) + tensors(neighbor, 1 + j));
      }
      const float change = std::max(tensors(node, 0) + tensors(neighbor, 0), 1e-30F);
      weighted.weights[at] = std::exp(-kSharpness * across / change);
    }
  };
  parallel_for(graph.size(), weigh, kCellBlock);
  return weighted;
}

}  // namespace parcella
