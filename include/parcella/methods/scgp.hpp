#pragma once

#include <optional>
#include <vector>

#include "parcella/core/options.hpp"
#include "parcella/graph/neighbors.hpp"
#include "parcella/methods/result.hpp"
#include "parcella/methods/tissue.hpp"

namespace parcella {

/// For `TissueOptions::extra_bytes`, as measured on a million cells.
inline constexpr std::size_t kScgpExtraBytes = 220;

/// Spatial cellular graph partitioning (Wu et al., Cell Reports Methods 2024).
struct ScgpOptions {
  std::vector<int> n_domains;        ///< Exact counts, all from one graph.
  std::optional<double> resolution;  ///< γ. With neither, the number of domains is chosen.
  int neighbors = 2;                 ///< Feature edges per cell, the cell itself not counted.
  bool spatial_edges = true;
  bool damp_outliers = true;  ///< See `damp_outliers`. The paper does not.
  double min_share = 0.002;   ///< With γ given, smaller partitions go to their neighbours.
  int smooth_rounds = 2;  ///< How often cells follow their neighbours' majority. The paper has 1.
};

OptionTable options_of(ScgpOptions& options);
/// Throws InputError for a setting out of range, or for settings that conflict.
void check_options(const ScgpOptions& options);

/// Weight = median feature distance / the edge's, capped at 3 so that equal cells do not dominate.
void weigh_by_similarity(Graph& graph, const Matrix<float>& features);

/// The union of the spatial edges and each cell's first `neighbors` feature edges, weighted by
/// inverse feature distance.
Graph scgp_graph(const Graph& spatial, const Matrix<float>& features, const Neighbors& similar,
                 std::size_t neighbors);

DomainResult scgp(const Dataset& dataset, const TissueOptions& shared, const ScgpOptions& options,
                  Journal& journal);

/// The same on a tissue that is already prepared, which spares that work in a sweep of settings.
DomainResult scgp(const Tissue& tissue, const ScgpOptions& options, Seed seed, Journal& journal);

}  // namespace parcella
