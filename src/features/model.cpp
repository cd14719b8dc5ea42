#include "parcella/features/model.hpp"

#include "parcella/core/feature_names.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/genes.hpp"
#include "parcella/features/intensities.hpp"
#include "parcella/features/pca.hpp"

namespace parcella {
namespace {

NormalizedRows compressed_intensities(const FeatureModel& model, const FeatureMatch& match,
                                      const NormalizedRows& raw) {
  Matrix<float> intensities = raw.dense(0, raw.rows());
  const auto means = trimmed_means(intensities);
  std::vector<float> gains;
  for (std::size_t j = 0; j < means.size(); ++j) {
    const float level = model.levels[match.in_model[j]];
    if (level > 0 && means[j] > 0) gains.push_back(static_cast<float>(means[j] / level));
  }
  const auto gain = static_cast<float>(gains.empty() ? 1 : median(gains));
  auto cofactors = take(model.cofactors, match.in_model);
  for (float& cofactor : cofactors) cofactor *= gain;
  compress_intensities(intensities, cofactors);
  return NormalizedRows(std::move(intensities));
}

}  // namespace

void name_features(FeatureModel& model, const Dataset& dataset, std::span<const Index> features) {
  model.names = take(dataset.feature_names, features);
  if (!dataset.feature_aliases.empty()) model.aliases = take(dataset.feature_aliases, features);
}

FeatureMatch match_features(const FeatureModel& model, const Dataset& dataset,
                            std::span<const Index> usable) {
  const auto partner = FeatureNames{dataset.feature_names, dataset.feature_aliases}.match(
      {model.names, model.aliases}, usable);
  FeatureMatch match;
  for (std::size_t j = 0; j < partner.size(); ++j) {
    if (partner[j] < 0) {
      match.missing.push_back(model.names[j]);
    } else {
      match.in_model.push_back(static_cast<Index>(j));
      match.in_dataset.push_back(partner[j]);
    }
  }
  return match;
}

NormalizedRows transformed_rows(const FeatureModel& model, const FeatureMatch& match,
                                const Measurements& measured, std::span<const Index> cells) {
  std::vector<float> scales;
  if (model.kind == ValueKind::counts) {
    double target = 0;
    for (const Index j : match.in_model) target += model.levels[j];
    scales = size_scales(cell_totals(measured.values, cells, match.in_dataset), target);
  }
  NormalizedRows rows(measured, cells, match.in_dataset, std::move(scales));
  return model.kind == ValueKind::intensities ? compressed_intensities(model, match, rows) : rows;
}

Matrix<float> model_scores(const FeatureModel& model, const FeatureMatch& match,
                           const NormalizedRows& rows, const Matrix<float>& loadings) {
  Matrix<float> weighted = take_rows(loadings, match.in_model);
  for (std::size_t j = 0; j < weighted.rows(); ++j) {
    for (float& value : weighted.row(j))
      value *= static_cast<float>(model.weights[match.in_model[j]]);
  }
  return project(rows, take(model.centers, match.in_model), weighted);
}

Matrix<float> identity_matrix(std::size_t size) {
  Matrix<float> identity(size, size);
  for (std::size_t j = 0; j < size; ++j) identity(j, j) = 1;
  return identity;
}

}  // namespace parcella
