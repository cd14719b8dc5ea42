#include "methods/extension/query.hpp"
#include "methods/extension/scales.hpp"
#include "parcella/cluster/cleanup.hpp"
#include "parcella/cluster/leiden.hpp"
#include "parcella/cluster/softmax.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/neighborhood.hpp"
#include "parcella/features/pca.hpp"
#include "parcella/graph/pooling.hpp"
#include "parcella/methods/scgp.hpp"

namespace parcella {
namespace {

/// Cuts the sample into some twenty regions by SCGP on its own features, which may show what the
/// reference's components cannot. Crumbs get no region.
std::vector<Index> cut_into_regions(const QuerySample& sample, const ExtensionOptions& options,
                                    Seed seed) {
  constexpr double kResolutionTimesCells = 16;
  constexpr std::size_t kComponents = 30;
  constexpr std::size_t kMostNodes = 60'000;
  Matrix<float> features = sample.scores;
  if (sample.view.reference.model.kind == ValueKind::cell_types) {
    features = cell_type_mixes(sample.graph, sample.rows.dense(0, sample.size()), seed);
  } else if (sample.view.is_reduced()) {
    const Pca pca = fit_pca(sample.rows, kComponents);
    features = project(sample.rows, pca.means, pca.loadings);
  }
  // A region holds a good share of the cells, so in a large sample pools of neighbours trace it.
  auto nodes = first_indices(sample.size());
  Graph pooled;
  const Graph* spatial = &sample.graph;
  while (spatial->size() > kMostNodes) {
    Pooling pooling = pool_neighbors(*spatial);
    if (2 * pooling.graph.size() > spatial->size()) break;
    features = group_means(features, pooling.pools, pooling.graph.size());
    nodes = take(pooling.pools, nodes);
    pooled = std::move(pooling.graph);
    spatial = &pooled;
  }
  const Graph graph = scgp_graph(
      *spatial, features, feature_neighbors(features, options.neighbors, seed), options.neighbors);
  const double resolution =
      (options.resolution ? *options.resolution * static_cast<double>(sample.size())
                          : kResolutionTimesCells) /
      static_cast<double>(graph.size());
  auto regions =
      take(leiden(graph, {.resolution = resolution, .iterations = 2, .seed = seed}).labels, nodes);
  drop_small(regions, least_novel_size(sample.size()));
  return regions;
}

Regions summarize(const QuerySample& sample, std::span<const Index> regions) {
  const FeatureModel& model = sample.view.reference.model;
  const auto members = rows_by_code(regions, count_labels(regions).size());
  // Averaging over neighbours undoes much of the sorting by cell type that feature edges cause.
  const auto memberships = neighborhood_means(sample.graph, indicator(regions, members.size()));
  Regions summary{profiles_of(model, sample.view.match, sample.rows, memberships)};
  for (const auto& cells : members) summary.cells.push_back(static_cast<double>(cells.size()));
  const auto variances = sample.rows.thinned().moments().variances;
  for (std::size_t j = 0; j < variances.size(); ++j) {
    const double weight = model.weights[sample.view.match.in_model[j]];
    summary.variance += variances[j] * weight * weight;
    if (model.kind == ValueKind::intensities) summary.gain.push_back(static_cast<float>(weight));
  }
  return summary;
}

struct Seeds {
  std::vector<Index> groups;         ///< Per cell, its novel group or kUnassigned.
  Matrix<float> directions;          ///< Per group.
  std::vector<float> settled_shift;  ///< Per feature; empty if the discriminant may choose it.
};

Seeds find_novel_seeds(const QuerySample& sample, std::span<const Index> labels, bool allow_shift,
                       const ExtensionOptions& options, Seed seed) {
  const ReferenceView& view = sample.view;
  const auto regions = cut_into_regions(sample, options, seed);
  if (count_labels(regions).empty()) return {regions};
  const Regions summary = summarize(sample, regions);
  const Verdict verdict = judge_regions(
      view.known, summary, allow_shift ? sample.shift_given(labels) : std::vector<float>(),
      view.reference.batch_spread, options.novelty_threshold);
  auto novel = first_indices(summary.cells.size());
  std::erase_if(novel, [&](Index region) { return !verdict.is_novel[region]; });
  const auto residuals = take_rows(verdict.residuals, novel);
  const auto groups = group_by_direction(residuals, take(summary.cells, novel));
  std::vector<Index> group_of_region(summary.cells.size(), kUnassigned);
  for (std::size_t i = 0; i < novel.size(); ++i) group_of_region[novel[i]] = groups[i];

  Seeds seeds{regions, group_means(residuals, groups, count_labels(groups).size())};
  if (allow_shift && !verdict.is_confirmed) seeds.settled_shift = verdict.shift;
  for (Index& label : seeds.groups) label = label < 0 ? kUnassigned : group_of_region[label];
  return seeds;
}

/// Closes the gaps that novel labels leave when they lose their cells.
void compact_novel(std::vector<Index>& labels, Index known) {
  std::vector<Index> novel = labels;
  for (Index& label : novel) label -= known;
  number_by_size(novel);
  for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = known + novel[i];
}

}  // namespace

SampleLabels label_adaptively(const QuerySample& sample, const ExtensionOptions& options,
                              Seed seed) {
  const ReferenceView& view = sample.view;
  const auto known = static_cast<Index>(view.reference.domains.size());
  const bool may_shift = view.reference.model.kind != ValueKind::cell_types;
  auto trusted = first_indices(sample.size());
  SampleLabels found{view.discriminant.fit(sample.stacked, trusted, may_shift).labels};

  Seeds seeds{std::vector<Index>(sample.size(), kUnassigned)};
  if (options.novel) seeds = find_novel_seeds(sample, found.labels, may_shift, options, seed);
  std::erase_if(trusted, [&](Index cell) { return seeds.groups[cell] >= 0; });
  if (!trusted.empty() && !seeds.settled_shift.empty()) {
    const Matrix<float> unshifted = sample.without(seeds.settled_shift, sample.stacked);
    found.labels = view.discriminant.fit(unshifted, trusted, false).labels;
  } else if (!trusted.empty() && trusted.size() < sample.size()) {
    found.labels = view.discriminant.fit(sample.stacked, trusted, may_shift).labels;
  }
  for (std::size_t cell = 0; cell < sample.size(); ++cell) {
    if (seeds.groups[cell] >= 0) found.labels[cell] = known + seeds.groups[cell];
  }

  const std::size_t count = known + seeds.directions.rows();
  Matrix<float> widened;
  if (view.is_reduced() && !seeds.directions.empty()) {
    widened = join_scales(sample.stacked, sample.along(seeds.directions), kScales);
  }
  Matrix<float> probabilities =
      self_train(widened.empty() ? sample.stacked : widened, found.labels, count);
  found.labels = top_rows(probabilities);
  // The model takes neighbours for independent evidence, so its own probabilities are too sure.
  probabilities =
      neighborhood_means(sample.graph, Matrix<float>(probabilities.view().transposed()));
  for (std::size_t cell = 0; cell < sample.size(); ++cell) {
    found.confidence.push_back(std::min(probabilities(cell, found.labels[cell]), 1.0F));
  }
  compact_novel(found.labels, known);
  found.shift = sample.shift_given(found.labels);
  return found;
}

}  // namespace parcella
