#include "methods/extension/classifier.hpp"
#include "methods/extension/scales.hpp"
#include "parcella/cluster/softmax.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/neighborhood.hpp"
#include "parcella/features/pca.hpp"

namespace parcella {
namespace {

/// The sample's own components may show what the reference's cannot.
std::vector<Index> regions_of(const QuerySample& sample, Seed seed) {
  constexpr std::size_t kComponents = 30;
  const bool is_reduced = sample.view.is_reduced();
  Matrix<float> own = sample.scores;
  if (is_reduced) {
    const Pca pca = fit_pca(sample.rows, kComponents);
    own = project(sample.rows, pca.means, pca.loadings);
  }
  const Matrix<float> stacked = is_reduced ? at_three_scales(sample.graph, own) : Matrix<float>();
  // Single cells of intensities tell much more than those of counts or cell types.
  const int rounds = sample.view.reference.model.kind == ValueKind::intensities ? 2 : 4;
  return cut_into_regions(
      neighborhood_means(sample.graph, centered_and_capped(std::move(own)), rounds),
      is_reduced ? stacked : sample.stacked, sample.view.reference.domains.size(),
      least_novel_size(sample.size()), seed);
}

struct NovelCells {
  std::vector<Index> groups;       ///< Per cell, its novel group or kUnassigned.
  Matrix<float> directions;        ///< Per group, its residual.
  std::vector<float> fixed_shift;  ///< Per feature; empty if the discriminant may choose it.
};

NovelCells find_novel_cells(const QuerySample& sample, std::span<const Index> labels,
                            bool may_shift, const ExtensionOptions& options, Seed seed) {
  const NoveltyTest& test = sample.view.novelty.value();
  NovelCells novel{regions_of(sample, seed)};
  if (count_labels(novel.groups).empty()) return novel;
  RegionProfiles regions =
      profile_regions(novel.groups, std::bind_front(&QuerySample::profiles, &sample));
  const NovelRegions found =
      test.run(regions, may_shift ? sample.shift_given(labels) : std::vector<float>(), options);
  subtract_shift(regions.means, found.shift);
  novel.directions = group_means(regions.means, found.groups, count_labels(found.groups).size());
  for (std::size_t group = 0; group < novel.directions.rows(); ++group) {
    const auto direction = novel.directions.row(group);
    std::ranges::copy(test.residual(direction), direction.begin());
  }
  if (may_shift && !found.is_confirmed) novel.fixed_shift = found.shift;
  for (Index& label : novel.groups) label = label < 0 ? kUnassigned : found.groups[label];
  return novel;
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
  SampleLabels found{view.discriminant.fit(sample.stacked, may_shift).labels};

  NovelCells novel{std::vector<Index>(sample.size(), kUnassigned)};
  if (options.novel) novel = find_novel_cells(sample, found.labels, may_shift, options, seed);
  auto known_cells = first_indices(sample.size());
  std::erase_if(known_cells, [&](Index cell) { return novel.groups[cell] >= 0; });
  if (!known_cells.empty() && !novel.fixed_shift.empty()) {
    const Matrix<float> unshifted = sample.without(novel.fixed_shift, sample.stacked);
    found.labels = view.discriminant.fit(unshifted, known_cells, false).labels;
  } else if (!known_cells.empty() && known_cells.size() < sample.size()) {
    found.labels = view.discriminant.fit(sample.stacked, known_cells, may_shift).labels;
  }
  for (std::size_t cell = 0; cell < sample.size(); ++cell) {
    if (novel.groups[cell] >= 0) found.labels[cell] = known + novel.groups[cell];
  }

  Matrix<float> widened;
  if (view.is_reduced() && !novel.directions.empty()) {
    widened = join_scales(sample.stacked, sample.along(novel.directions), kScales);
  }
  Matrix<float> probabilities = self_train(widened.empty() ? sample.stacked : widened, found.labels,
                                           known + novel.directions.rows(), {});
  if (view.reference.classifier)
    apply_classifier(*view.reference.classifier, sample, probabilities);
  found.labels = top_rows(probabilities);
  // The model takes neighbours for independent evidence, so its own probabilities are too sure.
  for (std::size_t cell = 0; cell < sample.size(); ++cell) {
    const auto of_label = probabilities.row(found.labels[cell]);
    float sum = of_label[cell];
    for (const Index neighbor : sample.graph.neighbors(cell)) sum += of_label[neighbor];
    found.confidence.push_back(
        std::min(sum / static_cast<float>(sample.graph.degree(cell) + 1), 1.0F));
  }
  compact_novel(found.labels, known);
  found.shift = sample.shift_given(found.labels);
  return found;
}

}  // namespace parcella
