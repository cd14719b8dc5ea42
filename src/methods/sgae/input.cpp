#include "methods/sgae/input.hpp"

#include <cmath>

#include "parcella/cluster/kmeans.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/diffusion.hpp"
#include "parcella/features/model.hpp"
#include "parcella/graph/neighbors.hpp"

namespace parcella::autoencoder {
namespace {

/// The reach that the three layers have on the paper's graph, in rounds of diffusion.
constexpr double kNetworkReach = 6;
/// Domains come out best from somewhat more smoothing than predicts single cells best.
constexpr double kRoundsPerReach = 1.5;

Matrix<float> mean_row(const Matrix<float>& matrix) {
  const std::vector<double> means = column_means(matrix);
  return {1, means.size(), std::vector<float>(means.begin(), means.end())};
}

Matrix<float> directions(Matrix<float> features, const Matrix<float>& center) {
  const auto normalize = [&](std::size_t cell) {
    const auto row = features.row(cell);
    const float scale = 1 / std::max(std::sqrt(squared_distance(row, center.flat())), 1e-20F);
    for (std::size_t j = 0; j < row.size(); ++j) row[j] = (row[j] - center(0, j)) * scale;
  };
  parallel_for(features.rows(), normalize, kCellBlock);
  return features;
}

Graph cell_type_aware_graph(const InputTransform& transform, const Matrix<float>& unit,
                            Graph graph) {
  graph.weights.assign(graph.targets.size(), 1);
  if (transform.cross_weight == 1) return graph;
  const Matrix<Index> types = nearest_rows(unit, transform.preclusters, 1).indices;
  for (std::size_t node = 0; node < graph.size(); ++node) {
    for (auto at = graph.offsets[node]; at < graph.offsets[node + 1]; ++at) {
      if (types(node, 0) == types(graph.targets[at], 0)) continue;
      graph.weights[at] = static_cast<float>(transform.cross_weight);
    }
  }
  return graph;
}

Input project(const InputTransform& transform, const Matrix<float>& unit, const Graph& spatial) {
  Graph graph = cell_type_aware_graph(transform, unit, spatial);
  auto features = diffuse(graph, multiply(unit, transform.loadings), transform.smoothing_rounds);
  return {std::move(features), std::move(graph), transform.mixing};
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
                    InputOptions options, Seed seed) {
  transform = {.center = mean_row(features),
               .loadings = std::move(options.loadings),
               .cross_weight = options.cross_weight,
               .mixing = std::min(options.reach / kNetworkReach, 1.0),
               .smoothing_rounds = static_cast<int>(kRoundsPerReach *
                                                    std::max(options.reach - kNetworkReach, 0.0))};
  if (transform.loadings.empty()) transform.loadings = identity_matrix(features.cols());
  const Matrix<float> unit = directions(features, transform.center);
  const std::size_t types = options.cross_weight == 1 ? 1 : options.preclusters;
  transform.preclusters =
      kmeans(unit, std::min(types, unit.rows()), {.starts = 2, .seed = seed}).centers;

  Input input = project(transform, unit, spatial);
  transform.offset = mean_row(input.features);
  double squares = 0;
  for (std::size_t cell = 0; cell < input.features.rows(); ++cell) {
    squares += squared_distance(input.features.row(cell), transform.offset.flat());
  }
  const double variance = squares / static_cast<double>(input.features.flat().size());
  transform.gain = variance > 0 ? 1 / std::sqrt(variance) : 1;
  return standardized(std::move(input), transform);
}

Input apply_transform(const InputTransform& transform, const Matrix<float>& features,
                      const Graph& spatial) {
  return standardized(project(transform, directions(features, transform.center), spatial),
                      transform);
}

}  // namespace parcella::autoencoder
