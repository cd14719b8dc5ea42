#include "parcella/features/features.hpp"

#include "parcella/core/choice.hpp"
#include "parcella/core/chosen.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/feature_names.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/batch.hpp"
#include "parcella/features/genes.hpp"
#include "parcella/features/intensities.hpp"
#include "parcella/features/neighborhood.hpp"
#include "parcella/features/pca.hpp"

namespace parcella {
namespace {

Categorical batches_of(const Dataset& dataset, std::span<const Index> cells,
                       const std::string& batch_key) {
  auto batches = to_categorical(take(to_categorical(dataset.annotations.at(batch_key)), cells));
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (batches.codes[i] >= 0) continue;
    fail("cell '{}' has no value in the batch column '{}'; fill it in", dataset.cell_ids[cells[i]],
         batch_key);
  }
  return batches;
}

template <class Transform>
void transform_each_batch(Matrix<float>& values, const Categorical& batches, Transform transform) {
  const auto members = rows_by_level(batches);
  parallel_for(members.size(), [&](std::size_t batch) {
    Matrix<float> part = take_rows(values, members[batch]);
    transform(part);
    for (std::size_t i = 0; i < part.rows(); ++i) {
      std::copy_n(part.row(i).begin(), part.cols(), values.row(members[batch][i]).begin());
    }
  });
}

/// Returns `model` with what it did.
FeatureModel normalize_intensities(Matrix<float>& intensities, FeatureModel model) {
  const auto means = column_means(intensities);
  model.levels.assign(means.begin(), means.end());
  model.cofactors = intensity_cofactors(intensities);
  compress_intensities(intensities, model.cofactors);
  Scaling scaling = standardize(intensities);
  model.centers = std::move(scaling.centers);
  model.weights = std::move(scaling.weights);
  return model;
}

class FeatureMaker {
 public:
  FeatureMaker(const Dataset& dataset, const Measurements& measured, std::span<const Index> cells,
               const Categorical& batches, ValueKind kind, const FeatureOptions& options, Seed seed,
               Journal& journal)
      : measured_(measured),
        values_(measured.values),
        dataset_(dataset),
        cells_(cells),
        options_(options),
        seed_(seed),
        journal_(journal),
        features_(measured.features),
        batches_(options.batch_key.empty() ? batches
                                           : batches_of(dataset, cells, options.batch_key)),
        correction_(options.batch_correction),
        model_{kind} {
    if (correction_ == BatchCorrection::automatic) {
      const bool is_final = kind == ValueKind::embedding || kind == ValueKind::cell_types;
      const bool is_wanted =
          batches_.levels.size() > 1 && (!is_final || !options.batch_key.empty());
      correction_ = is_wanted ? BatchCorrection::on : BatchCorrection::off;
    }
    journal.record(chosen::kBatchCorrection, name_of(correction_),
                   correction_ == BatchCorrection::off
                       ? ""
                       : fmt::format("Batch correction: {}, over {} batches", name_of(correction_),
                                     batches_.levels.size()));
  }

  Matrix<float> from_counts() {
    features_ = detected_features(values_, cells_, features_);
    auto totals = cell_totals(values_, cells_, features_);
    const double target = median(totals);
    journal_.record("target_total", target);
    return corrected(reduced(size_scales(std::move(totals), target)));
  }

  Matrix<float> from_normalized() {
    features_ = detected_features(values_, cells_, features_);
    return corrected(reduced({}));
  }

  Matrix<float> from_embedding() { return corrected(dense()); }

  Matrix<float> from_intensities() {
    Matrix<float> values = dense();
    if (correction_ == BatchCorrection::on) {
      equalize_gains(values, batches_.codes, batches_.levels.size(), seed_);
    }
    if (correction_ == BatchCorrection::standardize) {
      Matrix<float> pooled = values;
      model_ = normalize_intensities(pooled, model_);
      transform_each_batch(values, batches_,
                           [](Matrix<float>& part) { normalize_intensities(part, {}); });
    } else {
      model_ = normalize_intensities(values, model_);
    }
    // A gain scales the background too, which a stronger or weaker stain does not.
    if (correction_ == BatchCorrection::on && options_.equalizes_contrasts) {
      equalize_contrasts(values, batches_.codes, batches_.levels.size(), seed_);
    }
    if (values.cols() <= 2 * static_cast<std::size_t>(options_.components)) return values;
    return principal_components(NormalizedRows(std::move(values))).second;
  }

  Matrix<float> from_cell_types(const Graph& spatial) {
    return corrected(cell_type_mixes(spatial, dense(), seed_));
  }

  const FeatureModel& model() const { return model_; }

 private:
  Matrix<float> dense() {
    constexpr std::size_t kMostColumns = 5000;
    if (features_.size() > kMostColumns) {
      fail(
          "{} features are too many for intensities, cell types or an embedding (the limit is {}); "
          "use `normalize=counts` or `normalize=none`",
          features_.size(), kMostColumns);
    }
    journal_.record(chosen::kFeaturesUsed, features_.size());
    start_model();
    model_.loadings = identity_matrix(features_.size());
    return NormalizedRows(measured_, cells_, features_).dense(0, cells_.size());
  }

  Matrix<float> reduced(std::vector<float> scales) {
    features_ = take(features_, variable_features({measured_, cells_, features_, scales},
                                                  options_.variable_genes));
    const NormalizedRows rows(measured_, cells_, features_, std::move(scales));
    start_model();
    if (model_.kind == ValueKind::counts) model_.levels = rows.levels();
    auto [means, scores] = principal_components(rows);
    model_.centers = std::move(means);
    return std::move(scores);
  }

  void start_model() {
    name_features(model_, dataset_, features_);
    model_.centers.assign(features_.size(), 0);
    model_.weights.assign(features_.size(), 1);
  }

  /// The features' means, and the cells' scores.
  std::pair<std::vector<double>, Matrix<float>> principal_components(const NormalizedRows& rows) {
    const Pca pca = fit_pca(rows, options_.components);
    model_.loadings = pca.loadings;
    journal_.record(chosen::kFeaturesUsed, rows.cols());
    journal_.record(chosen::kComponents, pca.loadings.cols(),
                    fmt::format("Features: {} principal components of {} features",
                                pca.loadings.cols(), rows.cols()));
    return {pca.means, project(rows, pca.means, pca.loadings)};
  }

  Matrix<float> corrected(Matrix<float> values) const {
    if (correction_ == BatchCorrection::on) {
      remove_batch_shifts(values, batches_.codes, batches_.levels.size(), seed_);
    } else if (correction_ == BatchCorrection::standardize) {
      transform_each_batch(values, batches_, standardize);
    }
    return values;
  }

  const Measurements& measured_;
  const Values& values_;
  const Dataset& dataset_;
  std::span<const Index> cells_;
  const FeatureOptions& options_;
  Seed seed_;
  Journal& journal_;
  std::vector<Index> features_;
  Categorical batches_;
  BatchCorrection correction_;
  FeatureModel model_;
};

}  // namespace

std::vector<Index> active_features(const Dataset& dataset, ValueKind kind,
                                   const FeatureOptions& options) {
  const auto& names = dataset.feature_names;
  const FeatureNames both{names, dataset.feature_aliases};
  std::vector<bool> is_excluded(names.size());
  for (const std::string& pattern : options.exclude) {
    bool has_match = false;
    for (std::size_t j = 0; j < names.size(); ++j) {
      if (!matches(names[j], pattern) && !matches(std::string(both.alias(j)), pattern)) continue;
      is_excluded[j] = has_match = true;
    }
    if (!has_match) {
      fail("`exclude` '{}' matches no feature; they are {}", pattern, list_names(names));
    }
  }
  const auto& passive = dataset.passive_features;
  const bool are_genes = kind == ValueKind::counts || kind == ValueKind::normalized;
  std::vector<Index> active;
  for (std::size_t j = 0; j < names.size(); ++j) {
    if (is_excluded[j] ||
        (are_genes && (is_technical_gene(names[j]) || is_technical_gene(both.alias(j)))) ||
        std::find(passive.begin(), passive.end(), names[j]) != passive.end()) {
      continue;
    }
    active.push_back(static_cast<Index>(j));
  }
  if (names.empty()) {
    fail("the input has no features; name an embedding or cell types, as in `features=obsm/X_pca`");
  }
  if (active.empty()) {
    fail("none of the {} features is left to cluster on; shorten `exclude`", names.size());
  }
  return active;
}

Matrix<float> cell_type_mixes(const Graph& spatial, Matrix<float> one_hot, Seed seed) {
  constexpr float kNoise = 1e-3F;
  Matrix<float> mixes = neighborhood_means(spatial, std::move(one_hot), 2);
  parallel_blocks(mixes.flat().size(), 1 << 16, [&](std::size_t begin, std::size_t end) {
    Random random(seed, begin);
    for (std::size_t i = begin; i < end; ++i) {
      mixes.data()[i] += kNoise * static_cast<float>(random.uniform());
    }
  });
  return mixes;
}

Features make_features(const Dataset& dataset, const Measurements& measured,
                       std::span<const Index> cells, const Categorical& batches,
                       const Graph& spatial, ValueKind kind, const FeatureOptions& options,
                       Seed seed, Journal& journal) {
  FeatureMaker maker(dataset, measured, cells, batches, kind, options, seed, journal);
  Matrix<float> values = kind == ValueKind::counts        ? maker.from_counts()
                         : kind == ValueKind::intensities ? maker.from_intensities()
                         : kind == ValueKind::cell_types  ? maker.from_cell_types(spatial)
                         : kind == ValueKind::embedding   ? maker.from_embedding()
                                                          : maker.from_normalized();
  return {std::move(values), maker.model()};
}

}  // namespace parcella
