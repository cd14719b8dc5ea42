#include "parcella/methods/extension.hpp"

#include <cmath>

#include "methods/extension/comparable.hpp"
#include "methods/extension/scales.hpp"
#include "parcella/cluster/cleanup.hpp"
#include "parcella/core/chosen.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/value_kind.hpp"
#include "parcella/methods/colors.hpp"

namespace parcella {
namespace {

constexpr double kLeastOverlap = 0.2;

/// The reference's kind, unless the query is of another.
ValueKind agreed_kind(const Dataset& dataset, ValueKind requested, ValueKind expected) {
  const ValueKind kind = resolve_kind(dataset, requested);
  // Counts that were rescaled are no whole numbers, but still lack the background of intensities.
  const bool may_be_rescaled = kind == ValueKind::intensities && expected == ValueKind::counts &&
                               requested == ValueKind::automatic &&
                               dataset.kind == ValueKind::automatic &&
                               NormalizedRows(dataset.values, first_indices(dataset.size()),
                                              first_indices(dataset.values.cols))
                                       .density() < 0.95;
  if (kind != expected && !may_be_rescaled) {
    fail(
        "the query holds {}, but the reference was made from {}; name a matrix of that kind with "
        "`features`, or correct the query's kind with `normalize`",
        describe(kind), describe(expected));
  }
  return expected;
}

/// A cell type that a query does not list has no cells there; it is not missing.
Dataset with_cell_types(Dataset dataset, const std::vector<std::string>& types) {
  auto& names = dataset.feature_names;
  std::vector<Index> codes(dataset.size(), kUnassigned);
  for (std::size_t cell = 0; cell < codes.size(); ++cell) {
    dataset.values.for_each_nonzero(cell, [&](Index type, float /*value*/) { codes[cell] = type; });
  }
  names.insert(names.end(), types.begin(), types.end());
  dataset.values = Values::one_hot(codes, names.size());
  return dataset;
}

void check_overlap(const FeatureModel& model, const FeatureMatch& match, const Dataset& dataset,
                   Journal& journal) {
  const std::size_t shared = match.in_model.size();
  const std::size_t all = model.names.size();
  const std::size_t possible =
      model.kind == ValueKind::cell_types ? std::min(all, dataset.feature_names.size()) : all;
  if (static_cast<double>(shared) < kLeastOverlap * static_cast<double>(possible) || shared == 0) {
    fail(
        "the query has only {} of the reference's {} features, and a fifth are needed; check that "
        "both name them alike (reference: {}; query: {})",
        shared, all, list_names(model.names, 3), list_names(dataset.feature_names, 3));
  }
  journal.record(chosen::kFeaturesUsed, shared);
  journal.record("missing_features", match.missing);
  if (match.missing.empty() || model.kind == ValueKind::cell_types) return;
  journal.warn(fmt::format("the query lacks {} of the reference's {} features: {}",
                           match.missing.size(), all, list_names(match.missing)));
}

/// Nothing if the sample lacks none.
std::optional<ReferenceView> view_without(const ReferenceView& view, std::span<const Index> missing,
                                          const std::string& sample) {
  if (missing.empty()) return {};
  FeatureMatch match = without_features(view.match, missing);
  const std::size_t all = view.reference.model.names.size();
  if (static_cast<double>(match.in_model.size()) < kLeastOverlap * static_cast<double>(all)) {
    fail(
        "only {} of the reference's {} features vary in sample '{}', and a fifth are needed; leave "
        "that sample out",
        match.in_model.size(), all, sample);
  }
  return ReferenceView(view.reference, std::move(match), view.novelty.has_value());
}

/// `nodes` ascend, and have no edge to any other. `places` has each node's position in its list.
Graph graph_of_batch(const Graph& graph, std::span<const Index> nodes,
                     std::span<const Index> places) {
  Graph part;
  for (const Index node : nodes) {
    for (const Index other : graph.neighbors(node)) part.targets.push_back(places[other]);
    part.offsets.push_back(part.targets.size());
  }
  return part;
}

/// The sample through the reference's SGAE encoder, without its batch shift.
Matrix<float> encode(const QuerySample& sample, std::span<const float> shift,
                     const Dataset& dataset, const Measurements& measured,
                     std::span<const Index> missing, std::span<const Index> cells, Seed seed) {
  const Reference& reference = sample.view.reference;
  FeatureModel input = reference.encoder_input;
  const FeatureMatch match = without_features(
      match_features(input, dataset, first_indices(dataset.feature_names.size())), missing);
  std::vector<double> shift_of(dataset.feature_names.size());
  for (std::size_t j = 0; j < shift.size(); ++j) {
    shift_of[sample.view.match.in_dataset[j]] =
        shift[j] / reference.model.weights[sample.view.match.in_model[j]];
  }
  for (std::size_t j = 0; j < match.in_model.size(); ++j) {
    const double moved = shift_of[match.in_dataset[j]];
    if (input.kind == ValueKind::intensities) {
      input.cofactors[match.in_model[j]] *= static_cast<float>(std::exp(moved));
    } else {
      input.centers[match.in_model[j]] += moved;
    }
  }
  auto features =
      model_scores(input, match, transformed_rows(input, match, measured, cells), input.loadings);
  if (input.kind == ValueKind::cell_types)
    features = cell_type_mixes(sample.graph, std::move(features), seed);
  return embed(reference.encoder.value(), features, sample.graph);
}

struct SampleResult {
  SampleLabels found;
  std::vector<Discovery> discoveries;
  Matrix<float> embedding;
  bool was_pooled = false;
};

/// Hands the labels of pools to their cells.
void unpool(SampleResult& result, std::span<const Index> pools, const Graph& graph, Index known) {
  auto& [labels, confidence, shift] = result.found;
  labels = take(labels, pools);
  smooth_labels(graph, labels);
  confidence = take(confidence, pools);
  if (!result.embedding.empty()) result.embedding = take_rows(result.embedding, pools);
  const auto sizes = count_labels(labels);
  for (std::size_t i = 0; i < result.discoveries.size(); ++i) {
    result.discoveries[i].cells = static_cast<double>(sizes[known + i]);
  }
  result.was_pooled = true;
}

SampleResult extend_sample(const ReferenceView& view, const Dataset& dataset,
                           const Measurements& measured, std::span<const Index> cells,
                           const Graph& graph, std::span<const Index> missing,
                           const ExtensionOptions& options, Seed seed) {
  const bool is_paper = options.variant == Variant::paper;
  const auto label = [&](const Measurements& values, std::span<const Index> rows, Graph edges,
                         Matrix<double> coordinates) {
    const QuerySample sample(view, values, rows, std::move(edges), std::move(coordinates));
    SampleResult result{(is_paper ? label_as_published : label_adaptively)(sample, options, seed)};
    result.discoveries = describe_discoveries(sample, result.found, seed);
    if (view.reference.encoder) {
      result.embedding = encode(sample, result.found.shift, dataset, values, missing, rows, seed);
    }
    return result;
  };
  Matrix<double> coordinates = take_rows(dataset.coordinates, cells);
  auto pooled = is_paper ? std::nullopt : pool_to_depth(view, measured, cells, graph, coordinates);
  if (!pooled) return label(measured, cells, graph, std::move(coordinates));
  const auto rows = first_indices(pooled->graph.size());
  SampleResult result =
      label(pooled->measured, rows, std::move(pooled->graph), std::move(pooled->coordinates));
  unpool(result, pooled->pools, graph, static_cast<Index>(view.reference.domains.size()));
  return result;
}

Extension collect(std::vector<SampleResult> results, const Tissue& tissue, const PerSample& nodes,
                  Index known) {
  Extension extension{std::vector<Index>(tissue.input_size, kUnassigned),
                      std::vector<float>(tissue.input_size)};
  if (const std::size_t width = results.front().embedding.cols(); width > 0) {
    extension.embedding = Matrix<float>(tissue.input_size, width);
  }
  for (std::size_t sample = 0; sample < results.size(); ++sample) {
    auto& [found, discoveries, embedding, was_pooled] = results[sample];
    const auto earlier = static_cast<Index>(extension.discoveries.size());
    for (std::size_t i = 0; i < found.labels.size(); ++i) {
      const Index cell = tissue.cells[nodes[sample][i]];
      extension.labels[cell] = found.labels[i] + (found.labels[i] >= known ? earlier : 0);
      extension.confidence[cell] = found.confidence[i];
      for (std::size_t j = 0; j < embedding.cols(); ++j)
        extension.embedding(cell, j) = embedding(i, j);
    }
    for (Discovery& discovery : discoveries) {
      discovery.sample = tissue.batches.levels[sample];
      extension.discoveries.push_back(std::move(discovery));
    }
  }
  return extension;
}

}  // namespace

OptionTable options_of(ExtensionOptions& options) {
  return in_group(
      "Extension",
      {
          {"variant", &options.variant, "paper is SCGP-Extension as published"},
          {"novel", &options.novel,
           "Look for domains that the reference lacks; else every cell gets one of its domains"},
          {"false_novelty",
           &options.false_novelty,
           "The share of known tissue that may be called novel; more finds fainter novelty "
           "(adaptive)",
           {{0, 0.5, true}}},
          {"novelty_threshold",
           &options.novelty_threshold,
           "A factor on the distance from which a region is novel (adaptive)",
           {kPositive}},
          {"neighbors",
           &options.neighbors,
           "k: feature edges per cell (paper)",
           {{0, 100}, "n_neighbors"}},
          {"reference_neighbors",
           &options.reference_neighbors,
           "k': edges to pseudo-nodes (paper)",
           {{1, 100}, "n_reference_neighbors"}},
          {"ratio",
           &options.ratio,
           "r: the share of those edges that is kept (paper)",
           {{0, 1, true}}},
          {"resolution",
           &options.resolution,
           "The Potts model's gamma; by default 6 / nodes (paper)",
           {kPositive}},
      });
}

void check_options(const ExtensionOptions& options) {
  check_ranges(options);
  if (!options.reference) fail("there is nothing to extend; give a `reference`");
}

Extension extend_samples(const Dataset& given, const TissueOptions& tissue_options,
                         const ExtensionOptions& options, Journal& journal) {
  check_options(options);
  const Reference& reference = *options.reference;
  const FeatureModel& model = reference.model;
  TissueOptions settings = tissue_options;
  settings.features.normalize = agreed_kind(given, settings.features.normalize, model.kind);
  if (options.variant == Variant::paper) {
    settings.spatial = paper_spatial_options(given, settings.spatial);
  }
  const auto matched = [&](const Dataset& data) {
    return match_features(model, data, active_features(data, model.kind, settings.features));
  };
  const FeatureMatch shared = matched(given);
  check_overlap(model, shared, given, journal);
  Tissue tissue = lay_out_tissue(given, settings, journal);
  const bool needs_types = model.kind == ValueKind::cell_types && !shared.missing.empty();
  const Dataset completed = needs_types ? with_cell_types(given, shared.missing) : Dataset();
  const Dataset& dataset = needs_types ? completed : given;
  if (needs_types) tissue.measured.values = completed.values;

  const auto stage = journal.stage("extension");
  const ReferenceView view(reference, matched(dataset), options.novel);
  const auto samples = rows_by_level(tissue.samples);
  parallel_for(samples.size(), [&](std::size_t sample) {
    tissue.missing[sample] = missing_in_query(
        view, tissue.measured.values, take(tissue.cells, samples[sample]), tissue.missing[sample]);
  });
  const auto nodes = rows_by_level(tissue.batches);
  std::vector<Index> places(tissue.size());
  for (const auto& batch : nodes) {
    for (std::size_t i = 0; i < batch.size(); ++i) places[batch[i]] = static_cast<Index>(i);
  }
  std::vector<SampleResult> results(nodes.size());
  parallel_for(nodes.size(), [&](std::size_t index) {
    const auto cells = take(tissue.cells, nodes[index]);
    const auto& missing = tissue.missing[tissue.samples.codes[nodes[index].front()]];
    const auto own_view = view_without(view, missing, tissue.batches.levels[index]);
    results[index] = extend_sample(own_view ? *own_view : view, dataset, tissue.measured, cells,
                                   graph_of_batch(tissue.spatial.graph, nodes[index], places),
                                   missing, options, settings.seed);
  });
  if (const std::size_t pooled = std::ranges::count(results, true, &SampleResult::was_pooled)) {
    journal.record("samples_pooled", pooled,
                   fmt::format("Pooling: neighbours summed to the reference's depth in {}",
                               counted(pooled, "sample")));
  }
  report_missing(tissue, dataset, "and done without", journal);
  Extension extension =
      collect(std::move(results), tissue, nodes, static_cast<Index>(reference.domains.size()));
  extension.layout = layout_of(tissue);
  return extension;
}

DomainResult name_extension(Extension extension, const Reference& reference,
                            const std::vector<std::string>& names) {
  DomainResult result{.method = "extend",
                      .domains = {std::move(extension.labels), reference.domains},
                      .confidence = std::move(extension.confidence),
                      .layout = std::move(extension.layout)};
  auto& levels = result.domains.levels;
  auto novel = to_categorical(names).levels;
  std::sort(novel.begin(), novel.end(), [](const std::string& a, const std::string& b) {
    return std::pair(a.size(), a) < std::pair(b.size(), b);
  });
  auto code_of_label = first_indices(levels.size());
  levels.insert(levels.end(), novel.begin(), novel.end());
  for (const std::string& name : names) {
    code_of_label.push_back(
        static_cast<Index>(std::find(levels.begin(), levels.end(), name) - levels.begin()));
  }
  for (Index& code : result.domains.codes) code = code < 0 ? code : code_of_label[code];
  if (!extension.embedding.empty()) result.embeddings["X_sgae"] = std::move(extension.embedding);
  if (!reference.colors.empty()) set_colors(result, reference.colors);
  return result;
}

DomainResult extend(const Dataset& dataset, const TissueOptions& tissue,
                    const ExtensionOptions& options, Journal& journal) {
  Extension extension = extend_samples(dataset, tissue, options, journal);
  const Reference& reference = *options.reference;
  NovelDomains novel = match_discoveries(
      reference, extension.discoveries.size(),
      [&](std::size_t at) { return extension.discoveries[at]; }, journal);
  DomainResult result = name_extension(std::move(extension), reference, novel.names);
  journal.record("novel_domains", novel.table.rows(),
                 fmt::format("Novel domains: {}", novel.table.rows()));
  result.tables["novel_domains"] = std::move(novel.table);
  result.reference = std::make_shared<const Reference>(std::move(novel.reference));
  return result;
}

}  // namespace parcella
