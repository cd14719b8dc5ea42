#include "parcella/methods/tissue.hpp"

#include <set>

#include "methods/stacking.hpp"
#include "methods/technique.hpp"
#include "parcella/core/choice.hpp"
#include "parcella/core/chosen.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/names.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/resources.hpp"
#include "parcella/features/screening.hpp"
#include "parcella/features/value_kind.hpp"
#include "parcella/graph/positions.hpp"

namespace parcella {
namespace {

void report_left_out(const Dataset& dataset, ValueKind kind, const std::vector<Defect>& defects,
                     const FeatureOptions& options, Journal& journal) {
  const bool has_threshold = kind == ValueKind::counts && options.min_counts > 1;
  const auto count = [&](Defect defect) {
    return static_cast<std::size_t>(std::ranges::count(defects, defect));
  };
  const std::size_t left_out = defects.size() - count(Defect::none);
  if (left_out == defects.size()) {
    if (count(Defect::incomplete) > 0) {
      fail("no cell has a number for every feature; fill them in, or `exclude` those with gaps");
    }
    if (has_threshold) fail("no cell has {} counts; lower `min_counts`", options.min_counts);
    fail("the matrix holds nothing but zeros; export it again, or name another with `features`");
  }
  journal.record("cells_left_out", left_out);
  const std::pair<Defect, std::string> reasons[] = {
      {Defect::empty,
       has_threshold ? fmt::format("have fewer than {} counts", options.min_counts) : "are empty"},
      {Defect::incomplete, "lack a number for some feature"},
      {Defect::extreme, "have values far beyond all others"}};
  for (const auto& [defect, reason] : reasons) {
    if (left_out == 0 || count(defect) == 0) continue;
    const auto first = std::ranges::find(defects, defect) - defects.begin();
    journal.warn(fmt::format(
        "{} of {} cells {} and stay unassigned{}", count(defect), defects.size(), reason,
        defect == Defect::empty ? "" : fmt::format(", such as '{}'", dataset.cell_ids[first])));
  }
}

/// Samples by name, and cells at one place by id: nothing depends on the order of the rows.
std::vector<Index> spatial_order(const Dataset& dataset, const std::vector<Defect>& defects) {
  auto samples = rows_by_level(dataset.samples);
  parallel_for(samples.size(), [&](std::size_t sample) {
    auto& cells = samples[sample];
    std::erase_if(cells, [&](Index cell) { return defects[cell] != Defect::none; });
    const auto by_id = [&](Index a, Index b) {
      return dataset.cell_ids[cells[a]] < dataset.cell_ids[cells[b]];
    };
    cells = take(cells, curve_order(take_rows(dataset.coordinates, cells), by_id));
  });
  auto by_name = first_indices(samples.size());
  const auto& names = dataset.samples.levels;
  std::sort(by_name.begin(), by_name.end(), [&](Index a, Index b) { return names[a] < names[b]; });
  std::vector<Index> order;
  order.reserve(dataset.size());
  for (const Index sample : by_name) {
    order.insert(order.end(), samples[sample].begin(), samples[sample].end());
  }
  return order;
}

/// Levels in order of appearance, without those that no node has.
Categorical samples_of_nodes(const Categorical& samples, std::span<const Index> cells) {
  Categorical result;
  result.codes.reserve(cells.size());
  Index last = -1;
  for (const Index cell : cells) {
    if (samples.codes[cell] != last) result.levels.emplace_back(samples.text(cell));
    last = samples.codes[cell];
    result.codes.push_back(static_cast<Index>(result.levels.size()) - 1);
  }
  return result;
}

}  // namespace

OptionTable options_of(TissueOptions& options) {
  FeatureOptions& features = options.features;
  return in_group(
      "Features and neighbours",
      {
          {"normalize",
           &features.normalize,
           "What the values are; none if already normalised. By default told from them",
           {.inherit = Inherit::with_values}},
          {"exclude",
           &features.exclude,
           "Features to leave out; * and ? are wildcards",
           {.inherit = Inherit::with_values}},
          {"min_counts",
           &features.min_counts,
           "Cells with fewer counts stay unassigned",
           {.inherit = Inherit::with_values}},
          {"variable_genes",
           &features.variable_genes,
           "How many variable genes to keep. More catch faint domains, with more noise and time",
           {.range = {1, 10'000}, .python = "n_top_genes", .inherit = Inherit::with_values}},
          {"components",
           &features.components,
           "How many principal components to keep. More keep rare signals, with more noise and "
           "time",
           {.range = {1}, .python = "n_components", .inherit = Inherit::with_values}},
          {"batch_key",
           &features.batch_key,
           "The column of batches; by default, the samples",
           {.inherit = Inherit::always}},
          {"batch_correction",
           &features.batch_correction,
           "How batches are made alike",
           {.inherit = Inherit::with_values}},
          {"layout", &options.spatial.layout, "How the cells lie", {.inherit = Inherit::always}},
          {"max_edge",
           &options.spatial.max_edge,
           "The longest spatial edge, in µm where the unit is known. By default three times the "
           "median",
           {.range = kPositive, .inherit = Inherit::always}},
          {"seed",
           &options.seed,
           "One seed gives one result, whatever the number of threads",
           {.inherit = Inherit::always}},
      });
}

void require_room(const Extent& matrix, const TissueOptions& options) {
  // The methods hold about three copies of the features, and graphs and labels of some 300 bytes.
  const std::size_t width =
      std::min<std::size_t>(matrix.features, std::max(options.features.components, 1));
  const auto per_cell = static_cast<double>(300 + options.extra_bytes + 3 * sizeof(float) * width);
  require_memory(static_cast<double>(matrix.bytes) + static_cast<double>(matrix.cells) * per_cell,
                 fmt::format("{} cells", matrix.cells),
                 "use a larger machine or, for many samples, `parcella cohort`, which holds only a "
                 "few at a time");
}

Tissue lay_out_tissue(const Dataset& dataset, const TissueOptions& options, Journal& journal) {
  check_ranges(options);
  require_room(extent_of(dataset.values), options);
  const auto stage = journal.stage("spatial graph");
  Tissue tissue{.input_size = dataset.size(),
                .kind = resolve_kind(dataset, options.features.normalize)};
  journal.record(chosen::kValues, name_of(tissue.kind),
                 fmt::format("Values: treated as {}{}", describe(tissue.kind),
                             options.features.normalize == ValueKind::automatic
                                 ? " (`normalize` overrides this)"
                                 : ""));
  auto features = active_features(dataset, tissue.kind, options.features);
  Screening screening = screen_cells(dataset, tissue.kind, features, options.features.min_counts);
  report_left_out(dataset, tissue.kind, screening.defects, options.features, journal);
  tissue.measured = {std::move(screening.values), std::move(features)};
  tissue.cells = spatial_order(dataset, screening.defects);
  tissue.samples = samples_of_nodes(dataset.samples, tissue.cells);
  for (std::size_t node = 0; node < tissue.size(); ++node) {
    if (tissue.samples.codes[node] < static_cast<Index>(tissue.missing.size())) continue;
    tissue.missing.push_back(screening.unmeasured[dataset.samples.codes[tissue.cells[node]]]);
  }
  tissue.coordinates = take_rows(dataset.coordinates, tissue.cells);
  tissue.spatial = spatial_graph(tissue.coordinates, tissue.samples, dataset.um_per_unit,
                                 options.spatial, journal);
  if (tissue.spatial.graph.edge_count() == 0 && options.spatial.max_edge) {
    fail("`max_edge` {} leaves no spatial edges; raise it, check `um_per_unit`, or leave it out",
         *options.spatial.max_edge);
  }
  if (tissue.spatial.graph.edge_count() == 0) {
    fail(
        "no sample has cells at two positions, so there are no spatial edges; check the "
        "coordinates and `sample_key`");
  }
  if (options.spatial.layout == Layout::automatic) refuse_stacked_sections(dataset, tissue);
  remove_technique(tissue, dataset, options.features, journal);
  return tissue;
}

void report_missing(const Tissue& tissue, const Dataset& dataset, std::string_view outcome,
                    Journal& journal) {
  std::set<Index> features;
  Names samples;
  for (std::size_t sample = 0; sample < tissue.missing.size(); ++sample) {
    features.insert(tissue.missing[sample].begin(), tissue.missing[sample].end());
    if (!tissue.missing[sample].empty()) samples.push_back(tissue.samples.levels[sample]);
  }
  if (samples.empty()) return;
  const Names names = take(dataset.feature_names, std::vector(features.begin(), features.end()));
  journal.record("features_missing_in_samples", names.size());
  journal.warn(fmt::format(
      "{} ({}) {} constant or empty in {} ({}), so taken as not measured there {}",
      counted(names.size(), "feature"), list_names(names), names.size() == 1 ? "is" : "are",
      counted(samples.size(), "sample"), list_names(samples), outcome));
}

void reconcile_samples(Tissue& tissue, const Dataset& dataset, Journal& journal) {
  if (tissue.kind == ValueKind::cell_types) return;
  PerSample cells;
  if (tissue.missing.size() == 1 && tissue.missing[0].empty()) return;
  for (const auto& nodes : rows_by_level(tissue.samples))
    cells.push_back(take(tissue.cells, nodes));
  const PerSample found = find_missing(tissue.measured, cells);
  for (std::size_t sample = 0; sample < cells.size(); ++sample) {
    std::vector<Index> both;
    std::ranges::set_union(tissue.missing[sample], found[sample], std::back_inserter(both));
    tissue.missing[sample] = std::move(both);
  }
  const bool has_filled = fill_or_drop(tissue.measured, tissue.kind, cells, tissue.missing);
  if (tissue.measured.features.empty()) {
    fail("no feature varies within every sample; give samples of one panel, or run each alone");
  }
  report_missing(tissue, dataset,
                 has_filled ? "and predicted from the other features" : "and left out", journal);
}

Tissue prepare_tissue(const Dataset& dataset, const TissueOptions& options, Journal& journal) {
  Tissue tissue = lay_out_tissue(dataset, options, journal);
  const auto stage = journal.stage("features");
  reconcile_samples(tissue, dataset, journal);
  Features features =
      make_features(dataset, tissue.measured, tissue.cells, tissue.batches, tissue.spatial.graph,
                    tissue.kind, options.features, options.seed, journal);
  tissue.features = std::move(features.values);
  tissue.feature_model = std::move(features.model);
  if (tissue.kind == ValueKind::cell_types) {
    Journal unheard;
    tissue.own_types =
        make_features(dataset, tissue.measured, tissue.cells, tissue.batches, tissue.spatial.graph,
                      ValueKind::embedding, options.features, options.seed, unheard)
            .values;
  }
  return tissue;
}

Matrix<float> to_input_order(const Tissue& tissue, const Matrix<float>& values) {
  Matrix<float> result(tissue.input_size, values.cols());
  for (std::size_t node = 0; node < tissue.size(); ++node) {
    std::copy_n(values.row(node).begin(), values.cols(), result.row(tissue.cells[node]).begin());
  }
  return result;
}

}  // namespace parcella
