#include "methods/factor_field.hpp"

#include <fmt/format.h>

#include "parcella/core/chosen.hpp"
#include "parcella/core/names.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/layers.hpp"
#include "parcella/features/scale.hpp"
#include "parcella/graph/pooling.hpp"

namespace parcella {
namespace {

constexpr std::size_t kFewestPools = 1000;

/// Where one cell says so little that long smoothing is needed, pooling does it at less cost.
bool wants_pooling(const FactorField& field) {
  return field.scale >= 8 &&
         field.graph.size() >= (field.scale == kLongestScale ? 10'000U : 50'000U);
}

/// Leaves the pools' features in `pooled`, if there are pools. It may be `features` itself.
FactorField pooled_field(const Graph& graph, const Matrix<float>& features, Matrix<float>& pooled) {
  FactorField field{graph, first_indices(graph.size())};
  for (const Matrix<float>* rows = &features;; rows = &pooled) {
    field.unit = spatial_factors(*rows, field.graph, CellLength::unit);
    field.scale = choose_scale(field.unit, field.graph);
    if (!wants_pooling(field)) return field;
    Pooling pooling = pool_neighbors(field.graph);
    const std::size_t pools = pooling.graph.size();
    if (pools < kFewestPools || 2 * pools > field.graph.size()) return field;
    pooled = group_means(*rows, pooling.pools, pools);
    field.nodes = take(pooling.pools, field.nodes);
    field.graph = std::move(pooling.graph);
  }
}

Matrix<double> pooled_positions(const Matrix<double>& coordinates, std::span<const Index> pools) {
  const auto sizes = count_labels(pools);
  Matrix<double> means(sizes.size(), coordinates.cols());
  for (std::size_t i = 0; i < pools.size(); ++i) {
    for (std::size_t j = 0; j < means.cols(); ++j) {
      means(pools[i], j) += coordinates(i, j) / static_cast<double>(sizes[pools[i]]);
    }
  }
  return means;
}

}  // namespace

FactorField plain_field(const Tissue& tissue) {
  Matrix<float> pooled;
  return pooled_field(tissue.spatial.graph,
                      tissue.own_types.empty() ? tissue.features : tissue.own_types, pooled);
}

FactorField full_field(const Tissue& tissue, Matrix<float> features, Journal& journal) {
  const auto stage = journal.stage("spatial factors");
  FactorField field = pooled_field(tissue.spatial.graph, features, features);
  field.capped = spatial_factors(features, field.graph, CellLength::capped);
  features = {};
  const auto along = [&](const Matrix<double>& positions) {
    return along_layers(field.graph, positions, field.unit, field.scale);
  };
  field.layers = field.graph.size() == tissue.size()
                     ? along(tissue.coordinates)
                     : along(pooled_positions(tissue.coordinates, field.nodes));

  const double pool_size =
      static_cast<double>(tissue.size()) / static_cast<double>(field.graph.size());
  journal.record(
      chosen::kCellsPerPool, pool_size,
      pool_size > 1 ? fmt::format("Pooling: about {:.0f} neighbours at a time", pool_size) : "");
  journal.record(chosen::kSmoothingRounds, field.scale,
                 fmt::format("Scale: {} of smoothing, which predicts hidden cells best",
                             counted(field.scale, "round")));
  return field;
}

}  // namespace parcella
