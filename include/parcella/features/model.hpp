#pragma once

#include <string>
#include <vector>

#include "parcella/core/dataset.hpp"
#include "parcella/features/normalized_rows.hpp"

namespace parcella {

/// A fitted preprocessing that can be applied to other data: transform each feature, subtract its
/// centre, multiply by its weight, and multiply by the loadings. The transform is log(1 + x) of
/// counts scaled to the sum of `levels`, asinh(x / cofactor) of intensities, and else none.
struct FeatureModel {
  ValueKind kind = ValueKind::automatic;
  std::vector<std::string> names;
  std::vector<float> levels;  ///< Counts and intensities: each feature's mean before the transform.
  std::vector<float> cofactors;  ///< Intensities only.
  std::vector<double> centers;
  std::vector<double> weights;
  Matrix<float> loadings;  ///< Features × components.

  std::vector<std::string> aliases;  ///< As in Dataset.

  bool operator==(const FeatureModel&) const = default;
};

/// Sets the model's names and aliases to those of the dataset's `features`.
void name_features(FeatureModel& model, const Dataset& dataset, std::span<const Index> features);

/// The features that a model and a dataset share.
struct FeatureMatch {
  std::vector<Index> in_model;    ///< Ascending.
  std::vector<Index> in_dataset;  ///< Parallel to `in_model`.
  std::vector<std::string> missing;
};

/// By either name, as FeatureNames::match pairs them.
FeatureMatch match_features(const FeatureModel& model, const Dataset& dataset,
                            std::span<const Index> usable);

/// The model's transform of the shared features. Intensities first lose any gain that all share.
NormalizedRows transformed_rows(const FeatureModel& model, const FeatureMatch& match,
                                const Measurements& measured, std::span<const Index> cells);

/// Cells × components of `loadings`, whose rows are all of the model's features. A missing feature
/// counts as being at its centre.
Matrix<float> model_scores(const FeatureModel& model, const FeatureMatch& match,
                           const NormalizedRows& rows, const Matrix<float>& loadings);

Matrix<float> identity_matrix(std::size_t size);

}  // namespace parcella
