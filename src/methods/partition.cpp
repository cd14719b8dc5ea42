#include "parcella/methods/partition.hpp"

#include <numeric>

#include "methods/partition_count.hpp"
#include "methods/partition_ensemble.hpp"
#include "methods/partition_hierarchy.hpp"
#include "methods/partition_within.hpp"
#include "parcella/cluster/cleanup.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/layers.hpp"
#include "parcella/features/scale.hpp"
#include "parcella/graph/pooling.hpp"
namespace parcella {
namespace {

constexpr int kMostDomains = 100;
constexpr int kLeastSketch = 1000;

void check_options(const PartitionOptions& options) {
  for (const int count : options.n_domains) {
    if (count <= kMostDomains) continue;
    fail(
        "-k (n_domains) is {}, but partition finds at most {}; divide domains further with "
        "--within, or use scgp",
        count, kMostDomains);
  }
  for (const int level : options.levels) {
    if (level >= 1 && (options.n_domains.empty() || level <= options.n_domains.front())) continue;
    fail("--levels has {}; give numbers from 1 to the number of domains", level);
  }
  if (options.sketch_size < kLeastSketch) {
    fail("--sketch-size is {}; give {} or more", options.sketch_size, kLeastSketch);
  }
}

/// Takes the features out of the tissue, with the modalities beside them.
Matrix<float> gather_features(Tissue& tissue, const Dataset& dataset, const TissueOptions& settings,
                              const PartitionOptions& options) {
  Matrix<float> features = std::move(tissue.features);
  if (tissue.kind == ValueKind::cell_types) {
    // The tissue holds each neighbourhood's mix, which would make neighbours alike by construction.
    Journal unheard;
    features = make_features(dataset, tissue.cells, tissue.spatial.graph, ValueKind::embedding,
                             settings.features, settings.seed, unheard)
                   .values;
  }
  return add_modalities(std::move(features), dataset, tissue.cells, options.modalities,
                        settings.features, settings.seed);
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

/// Where one cell says so little that long smoothing is needed, pooling does it at less cost.
bool wants_pooling(const FactorField& field) {
  return field.scale >= 8 &&
         field.graph.size() >= (field.scale == kLongestScale ? 10'000U : 50'000U);
}

struct PooledField {
  FactorField field;
  std::vector<Index> nodes;  ///< For each node of the tissue, that of the field.
};

PooledField make_field(const Tissue& tissue, Matrix<float> features, Journal& journal) {
  const auto stage = journal.stage("spatial factors");
  PooledField pooled{{.graph = tissue.spatial.graph}, first_indices(tissue.size())};
  FactorField& field = pooled.field;
  Matrix<double> coordinates = tissue.coordinates;
  while (true) {
    field.unit = spatial_factors(features, field.graph, CellLength::unit);
    field.scale = choose_scale(field.unit, field.graph);
    if (!wants_pooling(field)) break;
    Pooling pooling = pool_neighbors(field.graph);
    if (pooling.graph.size() < kLeastSketch || 2 * pooling.graph.size() > field.graph.size()) break;
    features = group_means(features, pooling.pools, pooling.graph.size());
    coordinates = pooled_positions(coordinates, pooling.pools);
    pooled.nodes = take(pooling.pools, pooled.nodes);
    field.graph = std::move(pooling.graph);
  }
  field.capped = spatial_factors(features, field.graph, CellLength::capped);
  features = {};
  field.layers = along_layers(field.graph, coordinates, field.unit, field.scale);

  const double pool_size =
      static_cast<double>(tissue.size()) / static_cast<double>(field.graph.size());
  journal.record(
      "cells_per_pool", pool_size,
      pool_size > 1 ? fmt::format("Pooling: about {:.0f} neighbours at a time", pool_size) : "");
  journal.record(
      "smoothing_rounds", static_cast<std::size_t>(field.scale),
      fmt::format("Scale: {} rounds of smoothing predict hidden cells best", field.scale));
  return pooled;
}

/// Each node's association with its own domain, as a share of that with all.
std::vector<float> confidence_of(const Labelling& labelling, std::span<const Index> nodes,
                                 std::span<const Index> labels) {
  std::vector<float> confidence(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const auto support = labelling.support.row(nodes[i]);
    confidence[i] = support[labels[i]] /
                    std::max(std::accumulate(support.begin(), support.end(), 0.0F), 1e-20F);
  }
  return confidence;
}

/// The profile's components in the order of the domains' codes.
Mixture in_domain_order(Mixture profile, const Tissue& tissue, std::span<const Index> labels,
                        const Categorical& domains) {
  std::vector<Index> order(domains.levels.size());
  for (std::size_t node = 0; node < labels.size(); ++node)
    order[domains.codes[tissue.cells[node]]] = labels[node];
  return {take_rows(profile.means, order), std::move(profile.covariance),
          take(profile.weights, order)};
}

void prefix_names(DomainResult& result, const std::string& prefix) {
  const auto prefixed = [&](Categorical domains) {
    for (std::string& name : domains.levels) name.insert(0, prefix);
    return domains;
  };
  result.domains = prefixed(std::move(result.domains));
  for (const std::string& name : result.columns.names()) {
    result.columns.set(name, prefixed(std::get<Categorical>(result.columns.at(name))));
  }
}

DomainResult partition_all(const Dataset& dataset, const TissueOptions& settings,
                           const PartitionOptions& options, Journal& journal) {
  const DomainNamer namer(dataset, options.marker_lists, journal);
  Tissue tissue = prepare_tissue(dataset, settings, journal);
  check_domain_counts(options.n_domains, tissue);
  const auto [field, nodes] =
      make_field(tissue, gather_features(tissue, dataset, settings, options), journal);

  DomainResult result{.method = "partition"};
  std::vector<std::size_t> counts(options.n_domains.begin(), options.n_domains.end());
  if (counts.empty()) {
    const auto stage = journal.stage("number of domains");
    CountChoice choice = choose_domain_count(field, settings.seed);
    counts = {choice.count};
    result.tables["k_evidence"] = std::move(choice.evidence);
    journal.record(
        "n_domains", choice.count,
        fmt::format("Domains: {}, chosen from the data (-k overrides this)", choice.count));
  }
  const auto labellings =
      label_by_ensemble(field, counts, options.sketch_size, settings.seed, journal);
  std::vector<std::vector<Index>> labels;
  for (const Labelling& labelling : labellings) {
    labels.push_back(take(labelling.labels, nodes));
    if (field.graph.size() < tissue.size()) smooth_labels(tissue.spatial.graph, labels.back());
  }
  set_domains(result, tissue, labels);
  result.confidence =
      to_input_order(tissue, confidence_of(labellings.front(), nodes, labels.front()), 0.0F);
  if (!options.within.empty()) prefix_names(result, options.within + ".");
  if (!options.marker_lists.empty())
    result.tables["marker_scores"] = namer.rename(result.domains, tissue.kind);
  add_hierarchy(result,
                in_domain_order(labellings.front().profile, tissue, labels.front(), result.domains),
                options.levels, journal);
  return result;
}

}  // namespace

DomainResult partition(const Dataset& dataset, const TissueOptions& tissue_options,
                       const PartitionOptions& options, Journal& journal) {
  check_options(options);
  if (options.within.empty()) return partition_all(dataset, tissue_options, options, journal);
  const ParentDomain parent(dataset, options.within_key, options.within);
  return parent.embed(
      partition_all(take_cells(dataset, parent.cells()), tissue_options, options, journal));
}

}  // namespace parcella
