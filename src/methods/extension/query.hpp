#pragma once

#include "methods/extension/discriminant.hpp"
#include "methods/extension/novelty.hpp"
#include "methods/extension/scales.hpp"
#include "parcella/methods/extension.hpp"

namespace parcella {

/// The reference as it looks through the features that a query has.
struct ReferenceView {
  ReferenceView(const Reference& whole, FeatureMatch shared, bool tests_novelty);

  /// Whether the components are fewer than the features, so that a novelty can lie outside them.
  bool is_reduced() const { return reference.model.loadings.cols() < reference.model.names.size(); }
  /// Whether each component is one marker's intensity.
  bool is_marker_panel() const {
    return reference.model.kind == ValueKind::intensities &&
           reference.model.names.size() <= kWidestUnreduced;
  }

  const Reference& reference;
  FeatureMatch match;
  Matrix<float> to_query;  ///< Right-multiplies components into what the shared features give.
  ReferenceDiscriminant discriminant;
  Matrix<float> profiles;  ///< Domains × shared features.
  Matrix<float> medians;   ///< Of a marker panel: domains × components.
  std::optional<NoveltyTest> novelty;
};

/// The features of the view that a sample lacks, ascending: those in `known`, and those that are
/// constant although even the reference's poorest domain would show them.
std::vector<Index> missing_in_query(const ReferenceView& view, const Values& values,
                                    std::span<const Index> cells, std::vector<Index> known);

/// `match` less the dataset's `features`, which ascend.
FeatureMatch without_features(const FeatureMatch& match, std::span<const Index> features);

/// One sample of a query, with its stains' contrasts corrected.
struct QuerySample {
  QuerySample(const ReferenceView& seen, const Measurements& measured, std::span<const Index> cells,
              Graph spatial, Matrix<double> positions);

  std::size_t size() const { return graph.size(); }
  /// The sample along directions among the shared features, one per row, at three scales.
  Matrix<float> along(const Matrix<float>& directions) const;
  /// The mean of the cells with each label, over the shared features.
  Matrix<float> profiles(std::span<const Index> labels, std::size_t count) const;
  /// A shift that is given per shared feature, per component.
  std::vector<float> shift_in_components(std::span<const float> shift) const;
  /// Rows at three scales less a shift that is given per shared feature.
  Matrix<float> without(std::span<const float> shift, Matrix<float> rows_at_scales) const;
  /// The batch shift per shared feature, from the cells with a known label.
  std::vector<float> shift_given(std::span<const Index> labels) const;

  const ReferenceView& view;
  Graph graph;
  Matrix<double> coordinates;
  NormalizedRows rows;
  Matrix<float> scores;
  Matrix<float> stacked;
  std::vector<float> contrasts;  ///< Per component, what it was divided by; empty if by nothing.
};

/// Labels from the number of reference domains on are novel, numbered without gaps.
struct SampleLabels {
  std::vector<Index> labels;
  std::vector<float> confidence;
  std::vector<float> shift;  ///< Per shared feature.
};

SampleLabels label_adaptively(const QuerySample& sample, const ExtensionOptions& options,
                              Seed seed);
SampleLabels label_as_published(const QuerySample& sample, const ExtensionOptions& options,
                                Seed seed);

std::vector<Discovery> describe_discoveries(const QuerySample& sample, const SampleLabels& found,
                                            Seed seed);

/// Regions smaller than this are never novel.
std::size_t least_novel_size(std::size_t cells);

}  // namespace parcella
