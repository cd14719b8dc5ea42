#pragma once

#include <optional>
#include <vector>

#include "parcella/core/options.hpp"
#include "parcella/graph/neighbors.hpp"
#include "parcella/methods/result.hpp"
#include "parcella/methods/tissue.hpp"
#include "parcella/methods/variant.hpp"

namespace parcella {

/// For `TissueOptions::extra_bytes`, as measured on a million cells.
inline constexpr std::size_t kScgpExtraBytes = 220;

/// Spatial cellular graph partitioning (Wu et al., Cell Reports Methods 2024).
struct ScgpOptions {
  std::vector<int> n_domains;        ///< Exact counts, all from one graph.
  std::optional<double> resolution;  ///< γ. With neither, the number of domains is chosen.
  int neighbors = 2;                 ///< Feature edges per cell, the cell itself not counted.
  bool spatial_edges = true;
  bool damp_outliers = true;  ///< See `damp_outliers`. The paper's variant never does.
  double min_share = 0.002;   ///< With γ given, smaller partitions go to their neighbours.
  /// How often cells follow their neighbours' majority: 2, and 1 in the paper.
  std::optional<int> smooth_rounds;
  Variant variant = Variant::adaptive;
};

OptionTable options_of(ScgpOptions& options);
/// Throws InputError for a setting out of range, or for settings that conflict.
void check_options(const ScgpOptions& options);

/// `options` with the paper's longest edge, 35 µm, unless they have their own, the unit is unknown,
/// or the data are spots, bins or a volume, for which the paper sets no length.
SpatialOptions paper_spatial_options(const Dataset& dataset, SpatialOptions options);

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
