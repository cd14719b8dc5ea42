#pragma once

#include "methods/extension/query.hpp"

namespace parcella {

/// Nothing unless it predicts the labels of held-out cells better than the adapted discriminant
/// does. That is so where they are a fine function of the features, as a run's are. `labels` has
/// each node's domain in `reference`, or kUnassigned.
std::optional<Classifier> train_classifier(const Reference& reference, const FeatureMatch& match,
                                           const Tissue& tissue, const Matrix<double>& coordinates,
                                           std::span<const Index> labels);

/// If the sample is like those that the classifier was trained on, relabels its cells of the
/// domains that the classifier knows. `probabilities` is labels × cells.
void apply_classifier(const Classifier& classifier, const QuerySample& sample,
                      Matrix<float>& probabilities);

}  // namespace parcella
