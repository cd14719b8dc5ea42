#include "parcella/methods/partition.hpp"

#include <numeric>

#include "methods/domain_count.hpp"
#include "methods/partition/ensemble.hpp"
#include "methods/partition/hierarchy.hpp"
#include "methods/partition/within.hpp"
#include "parcella/cluster/cleanup.hpp"
#include "parcella/core/error.hpp"

namespace parcella {
namespace {

/// Takes the features out of the tissue, with the modalities beside them.
Matrix<float> gather_features(Tissue& tissue, const Dataset& dataset, const TissueOptions& settings,
                              const PartitionOptions& options) {
  Matrix<float> features = std::move(tissue.features);
  if (!tissue.own_types.empty()) features = std::move(tissue.own_types);
  return add_modalities(std::move(features), dataset, tissue.cells,
                        parse_modalities(options.modalities), settings.features, settings.seed);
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

DomainResult partition_all(const Dataset& dataset, TissueOptions settings,
                           const PartitionOptions& options, Journal& journal) {
  const DomainNamer namer(dataset, options.marker_lists, journal);
  // The factors would otherwise spend a domain on a faint stain. SCGP does better without it.
  settings.features.equalizes_contrasts = true;
  Tissue tissue = prepare_tissue(dataset, settings, journal);
  check_domain_counts(options.n_domains, tissue);
  const FactorField field =
      full_field(tissue, gather_features(tissue, dataset, settings, options), journal);

  DomainResult result{.method = "partition"};
  std::vector<std::size_t> counts(options.n_domains.begin(), options.n_domains.end());
  if (counts.empty()) counts = {choose_domain_count(field, settings.seed, result, journal)};
  const auto labellings =
      label_by_ensemble(field, counts, options.sketch_size, settings.seed, journal);
  std::vector<std::vector<Index>> labels;
  for (const Labelling& labelling : labellings) {
    labels.push_back(take(labelling.labels, field.nodes));
    if (field.graph.size() < tissue.size()) smooth_labels(tissue.spatial.graph, labels.back());
  }
  set_domains(result, tissue, labels);
  result.confidence =
      to_input_order(tissue, confidence_of(labellings.front(), field.nodes, labels.front()), 0.0F);
  if (!options.within.empty()) prefix_names(result, options.within + ".");
  if (!options.marker_lists.empty())
    result.tables["marker_scores"] = namer.rename(result.domains, tissue.kind);
  add_hierarchy(result,
                in_domain_order(labellings.front().profile, tissue, labels.front(), result.domains),
                options.levels, journal);
  return result;
}

}  // namespace

OptionTable options_of(PartitionOptions& options) {
  return in_group(
      "Method",
      {
          domain_counts_option(options.n_domains),
          {"levels",
           &options.levels,
           "Also join the domains into this many nested groups, as columns such as domain_level3",
           {{1}}},
          {"within", &options.within,
           "Divide only the cells of this earlier domain; the others keep their label"},
          {"within_key", &options.within_key, "The column that holds the earlier domains"},
          {"modality",
           &options.modalities,
           "A further embedding and its weight beside the main features' 1, such as obsm/X_he=0.5",
           {.python = "modalities"}},
          {"sketch_size",
           &options.sketch_size,
           "The most cells to fit on; the fit then labels all. More are slower, and seldom better",
           {{1000}}},
      });
}

void check_options(const PartitionOptions& options) {
  constexpr int kMostDomains = 100;
  check_ranges(options);
  for (const int count : options.n_domains) {
    if (count <= kMostDomains) continue;
    fail(
        "`n_domains` is {}, but partition finds at most {}; divide domains further with `within`, "
        "or use scgp",
        count, kMostDomains);
  }
  for (const int level : options.levels) {
    if (options.n_domains.empty() || level <= options.n_domains.front()) continue;
    fail("`levels` has {}; give numbers from 1 to the number of domains", level);
  }
}

DomainResult partition(const Dataset& dataset, const TissueOptions& tissue_options,
                       const PartitionOptions& options, Journal& journal) {
  check_options(options);
  if (options.within.empty()) return partition_all(dataset, tissue_options, options, journal);
  const ParentDomain parent(dataset, options.within_key, options.within);
  return parent.embed(
      partition_all(take_cells(dataset, parent.cells()), tissue_options, options, journal));
}

}  // namespace parcella
