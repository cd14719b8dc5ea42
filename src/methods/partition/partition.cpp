#include "parcella/methods/partition.hpp"

#include "methods/domain_count.hpp"
#include "methods/partition/hierarchy.hpp"
#include "methods/partition/labelling.hpp"
#include "methods/partition/within.hpp"
#include "parcella/cluster/cleanup.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/features/diffusion.hpp"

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

/// For each of `labels`, which are per node, the code of its domain.
std::vector<Index> domain_codes(const Categorical& domains, const Tissue& tissue,
                                std::span<const Index> labels) {
  std::vector<Index> codes(std::ranges::max(labels) + 1);
  for (std::size_t node = 0; node < labels.size(); ++node) {
    codes[labels[node]] = domains.codes[tissue.cells[node]];
  }
  return codes;
}

/// Adds the probabilities, and the largest of them as the confidence. `labels` are per node of the
/// tissue, and number the columns of `association`.
void add_probabilities(DomainResult& result, const Tissue& tissue, const FactorField& field,
                       const Matrix<float>& association, std::span<const Index> labels) {
  std::vector<Index> field_labels(field.graph.size());
  for (std::size_t node = 0; node < labels.size(); ++node) {
    field_labels[field.nodes[node]] = labels[node];
  }
  const auto interior =
      diffuse(field.graph, {field.graph.size(), 1, share_inside(field.graph, field_labels)},
              embedding_rounds(field));
  const auto codes = domain_codes(result.domains, tissue, labels);
  Matrix<float> probabilities(tissue.input_size, codes.size());
  result.confidence.resize(tissue.input_size);
  parallel_for(
      tissue.size(),
      [&](std::size_t node) {
        const Index cell = tissue.cells[node];
        const auto row = probabilities.row(cell);
        for (std::size_t j = 0; j < codes.size(); ++j) {
          row[codes[j]] = association(field.nodes[node], j);
        }
        to_probabilities(row, codes[labels[node]], interior(field.nodes[node], 0));
        result.confidence[cell] = row[codes[labels[node]]];
      },
      kCellBlock);
  result.embeddings[kProbabilitiesKey] = std::move(probabilities);
}

/// Rows of zeros for the cells left out.
Matrix<float> embedding_of_cells(const Tissue& tissue, const FactorField& field) {
  const Matrix<float> embedding = embed(field);
  Matrix<float> rows(tissue.input_size, field.unit.autocorrelations.size());
  parallel_for(
      tissue.size(),
      [&](std::size_t node) {
        std::copy_n(embedding.row(field.nodes[node]).begin(), rows.cols(),
                    rows.row(tissue.cells[node]).begin());
      },
      kCellBlock);
  return rows;
}

/// `groups` gives each atom's code in `domains`.
Table evidence_table(const Atoms& atoms, std::span<const Index> groups,
                     const Categorical& domains) {
  const auto all = atoms.evidence_of_each(groups);
  Table table;
  table.set("domain", domains.levels);
  for (const auto& [name, figure] : {std::pair{"stability", &DomainEvidence::stability},
                                     {"coherence", &DomainEvidence::coherence},
                                     {"separation", &DomainEvidence::separation},
                                     {"contrast", &DomainEvidence::contrast_with_mix}}) {
    std::vector<double> column(all.size());
    std::ranges::transform(all, column.begin(), figure);
    table.set(name, std::move(column));
  }
  return table;
}

/// The parts of a domain "3" are "3.1", "3.2", ..., unless it stays whole.
void name_after_parent(DomainResult& result, const std::string& parent) {
  const auto renamed = [&](Categorical domains) {
    for (std::string& name : domains.levels) {
      name = domains.levels.size() == 1 ? parent : fmt::format("{}.{}", parent, name);
    }
    return domains;
  };
  result.domains = renamed(std::move(result.domains));
  for (const std::string& name : result.columns.names()) {
    result.columns.set(name, renamed(std::get<Categorical>(result.columns.at(name))));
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
  const bool is_within = !options.within.empty();
  const std::size_t most_asked = counts.empty() ? 0 : std::ranges::max(counts);
  const Survey survey(field,
                      {.most_asked = most_asked,
                       .sketch_size = static_cast<std::size_t>(options.sketch_size),
                       .must_be_clear = is_within,
                       .seed = settings.seed},
                      journal);
  journal.record("sketch_size", survey.ensemble().sketch().rows.size());
  if (counts.empty()) counts = {adopt_domain_count(survey, result, journal)};

  Labelling labelling = label_field(survey, counts.front(), most_asked, journal);
  std::vector<Index> leaves = take(labelling.leaves, field.nodes);
  if (field.graph.size() < tissue.size()) smooth_labels(tissue.spatial.graph, leaves);
  std::vector<std::vector<Index>> labels;
  labels.reserve(counts.size());
  for (const std::size_t count : counts) {
    labels.push_back(take(groups_at(labelling.joins, count), leaves));
  }
  set_domains(result, tissue, labels);
  add_probabilities(result, tissue, field, std::exchange(labelling.association, {}),
                    labels.front());
  if (is_within) name_after_parent(result, options.within);
  if (!is_within) result.embeddings["X_partition"] = embedding_of_cells(tissue, field);
  if (!options.marker_lists.empty()) {
    result.tables["marker_scores"] = namer.rename(result.domains, tissue.kind);
  }

  const auto atom_domains =
      take(domain_codes(result.domains, tissue, leaves), labelling.leaf_of_atoms);
  result.tables["domain_evidence"] = evidence_table(survey.atoms(), atom_domains, result.domains);
  add_hierarchy(result,
                {to_input_order(tissue, leaves, kUnassigned), std::move(labelling.joins),
                 survey.atoms().profile(atom_domains)},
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
