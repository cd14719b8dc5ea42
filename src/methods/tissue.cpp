#include "parcella/methods/tissue.hpp"

#include "methods/stacking.hpp"
#include "parcella/core/choice.hpp"
#include "parcella/core/chosen.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/resources.hpp"
#include "parcella/features/genes.hpp"
#include "parcella/features/value_kind.hpp"
#include "parcella/graph/positions.hpp"

namespace parcella {
namespace {

/// Per cell, whether it has enough counts or, for other values, any value at all.
std::vector<std::uint8_t> find_measured(const Dataset& dataset, ValueKind kind,
                                        const FeatureOptions& options) {
  const auto features = active_features(dataset, kind, options);
  std::vector<std::uint8_t> is_active(dataset.values.cols);
  for (const Index feature : features) is_active[feature] = 1;
  const double least = kind == ValueKind::counts ? options.min_counts : 0;
  std::vector<std::uint8_t> is_measured(dataset.size());
  parallel_for(
      dataset.size(),
      [&](std::size_t cell) {
        float total = 0;
        dataset.values.for_each_nonzero(cell, [&](Index feature, float value) {
          if (value < 0 && kind == ValueKind::counts) {
            fail("cell '{}' has the value {}, so these are no counts; use `normalize=none`",
                 dataset.cell_ids[cell], value);
          }
          total += static_cast<float>(is_active[feature]) * std::abs(value);
        });
        is_measured[cell] = static_cast<std::uint8_t>(total > 0 && total >= least);
      },
      kCellBlock);
  return is_measured;
}

void report_left_out(const Tissue& tissue, const FeatureOptions& options, Journal& journal) {
  const bool has_threshold = tissue.kind == ValueKind::counts && options.min_counts > 1;
  if (tissue.cells.empty() && has_threshold) {
    fail("no cell has {} counts; lower `min_counts`", options.min_counts);
  }
  if (tissue.cells.empty()) {
    fail("the matrix holds nothing but zeros; export it again, or name another with `features`");
  }
  const std::size_t left_out = tissue.input_size - tissue.size();
  journal.record("cells_left_out", left_out);
  if (left_out == 0) return;
  journal.warn(fmt::format(
      "{} of {} cells {} and stay unassigned", left_out, tissue.input_size,
      has_threshold ? fmt::format("have fewer than {} counts", options.min_counts) : "are empty"));
}

/// Samples by name, and cells at one place by id: nothing depends on the order of the rows.
std::vector<Index> spatial_order(const Dataset& dataset, const std::vector<std::uint8_t>& is_kept) {
  auto samples = rows_by_level(dataset.samples);
  parallel_for(samples.size(), [&](std::size_t sample) {
    auto& cells = samples[sample];
    std::erase_if(cells, [&](Index cell) { return is_kept[cell] == 0; });
    const auto places = curve_places(snap_positions(take_rows(dataset.coordinates, cells)).points);
    std::vector<std::pair<std::uint64_t, Index>> placed(cells.size());
    for (std::size_t i = 0; i < cells.size(); ++i) placed[i] = {places[i], cells[i]};
    std::sort(placed.begin(), placed.end(), [&](const auto& a, const auto& b) {
      if (a.first != b.first) return a.first < b.first;
      return dataset.cell_ids[a.second] < dataset.cell_ids[b.second];
    });
    for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = placed[i].second;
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
  tissue.cells = spatial_order(dataset, find_measured(dataset, tissue.kind, options.features));
  report_left_out(tissue, options.features, journal);
  tissue.samples = samples_of_nodes(dataset.samples, tissue.cells);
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
  return tissue;
}

Tissue prepare_tissue(const Dataset& dataset, const TissueOptions& options, Journal& journal) {
  Tissue tissue = lay_out_tissue(dataset, options, journal);
  const auto stage = journal.stage("features");
  Features features = make_features(dataset, tissue.cells, tissue.spatial.graph, tissue.kind,
                                    options.features, options.seed, journal);
  tissue.features = std::move(features.values);
  tissue.feature_model = std::move(features.model);
  if (tissue.kind == ValueKind::cell_types) {
    Journal unheard;
    tissue.own_types = make_features(dataset, tissue.cells, tissue.spatial.graph,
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
