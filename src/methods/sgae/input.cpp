#include "methods/sgae/input.hpp"

#include <cmath>
#include <numeric>

#include "methods/sgae/tuning.hpp"
#include "parcella/cluster/kmeans.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/diffusion.hpp"
#include "parcella/graph/neighbors.hpp"

namespace parcella::autoencoder {
namespace {

Matrix<float> mean_row(const Matrix<float>& matrix) {
  const std::vector<double> means = column_means(matrix);
  return {1, means.size(), std::vector<float>(means.begin(), means.end())};
}

Matrix<float> centered(Matrix<float> features, const InputTransform& transform) {
  const auto center = transform.center.flat();
  const auto move = [&](std::size_t cell) {
    const auto row = features.row(cell);
    const float length =
        transform.settings.standardizes ? std::sqrt(squared_distance(row, center)) : 1;
    const float scale = 1 / std::max(length, 1e-20F);
    for (std::size_t j = 0; j < row.size(); ++j) row[j] = (row[j] - center[j]) * scale;
  };
  parallel_for(features.rows(), move, kCellBlock);
  return features;
}

float cosine(const Matrix<float>& unit, std::size_t a, std::size_t b) {
  return std::transform_reduce(unit.row(a).begin(), unit.row(a).end(), unit.row(b).begin(), 0.0F);
}

/// Joins each cell to the most alike within two edges. Where types are mixed, a cell often has none
/// of its own among its first neighbours.
Graph graph_of_alike(const Matrix<float>& unit, const Graph& spatial) {
  const std::size_t count = kTuning.alike_neighbors;
  std::vector<Edge> edges(spatial.size() * count);  // Those left as they are count as loops.
  parallel_blocks(spatial.size(), kCellBlock, [&](std::size_t begin, std::size_t end) {
    std::vector<Index> near;
    std::vector<std::pair<float, Index>> ranked;
    for (std::size_t node = begin; node < end; ++node) {
      near.clear();
      for (const Index first : spatial.neighbors(node)) {
        const auto second = spatial.neighbors(first);
        near.push_back(first);
        std::copy_n(second.begin(), std::min(second.size(), kTuning.most_second_neighbors),
                    std::back_inserter(near));
      }
      std::ranges::sort(near);
      near.erase(std::unique(near.begin(), near.end()), near.end());
      std::erase(near, static_cast<Index>(node));
      ranked.clear();
      for (const Index other : near) ranked.emplace_back(-cosine(unit, node, other), other);
      std::ranges::sort(ranked);
      for (std::size_t i = 0; i < std::min(count, ranked.size()); ++i) {
        edges[node * count + i] = {static_cast<Index>(node), ranked[i].second};
      }
    }
  });
  return Graph::from_edges(spatial.size(), edges);
}

Graph weighted_graph(const InputTransform& transform, const Matrix<float>& cells,
                     const Graph& spatial) {
  const InputSettings& settings = transform.settings;
  const Graph alike = settings.joins_alike ? graph_of_alike(cells, spatial) : Graph();
  const Graph& edges = settings.joins_alike ? alike : spatial;
  const Matrix<Index> types = nearest_rows(cells, transform.preclusters, 1).indices;
  Graph graph;
  graph.targets.reserve(edges.targets.size());
  graph.weights.reserve(edges.targets.size());
  for (std::size_t node = 0; node < edges.size(); ++node) {
    for (const Index other : edges.neighbors(node)) {
      auto weight =
          static_cast<float>(types(node, 0) == types(other, 0) ? 1 : settings.cross_weight);
      if (settings.joins_alike) {
        const float likeness = std::max(cosine(cells, node, other), 0.0F);
        weight *= likeness * likeness;
      }
      if (weight == 0) continue;
      graph.targets.push_back(other);
      graph.weights.push_back(weight);
    }
    graph.offsets.push_back(graph.targets.size());
  }
  return graph;
}

Input with_graph(const InputTransform& transform, Matrix<float> cells, const Graph& spatial) {
  Graph graph = weighted_graph(transform, cells, spatial);
  if (!transform.loadings.empty()) {
    cells = diffuse(graph, multiply(cells, transform.loadings), transform.smoothing_rounds);
  }
  return {std::move(cells), std::move(graph)};
}

Input standardized(Input input, const InputTransform& transform) {
  const auto gain = static_cast<float>(transform.gain);
  for (std::size_t cell = 0; cell < input.features.rows(); ++cell) {
    const auto row = input.features.row(cell);
    for (std::size_t j = 0; j < row.size(); ++j) row[j] = (row[j] - transform.offset(0, j)) * gain;
  }
  return input;
}

}  // namespace

Input fit_transform(InputTransform& transform, const Matrix<float>& features, const Graph& spatial,
                    const InputSettings& settings, Seed seed) {
  transform = {.settings = settings, .center = mean_row(features)};
  Matrix<float> cells = centered(features, transform);
  const std::size_t types = settings.cross_weight == 1 ? 1 : settings.preclusters;
  transform.preclusters =
      kmeans(cells, std::min(types, cells.rows()), {.starts = 2, .seed = seed}).centers;

  Input input = with_graph(transform, std::move(cells), spatial);
  transform.offset = mean_row(input.features);
  double squares = 0;
  for (std::size_t cell = 0; cell < input.features.rows(); ++cell) {
    squares += squared_distance(input.features.row(cell), transform.offset.flat());
  }
  const double variance = squares / static_cast<double>(input.features.flat().size());
  transform.gain = settings.standardizes && variance > 0 ? 1 / std::sqrt(variance) : 1;
  return standardized(std::move(input), transform);
}

Input apply_transform(const InputTransform& transform, const Matrix<float>& features,
                      const Graph& spatial) {
  return standardized(with_graph(transform, centered(features, transform), spatial), transform);
}

}  // namespace parcella::autoencoder
