#include "parcella/features/modalities.hpp"

#include <fast_float/fast_float.h>

#include <cmath>

#include "parcella/core/error.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

double total_variance(const Matrix<float>& values) {
  const auto spread = covariance(values);
  double sum = 0;
  for (std::size_t j = 0; j < spread.rows(); ++j) sum += spread(j, j);
  return sum;
}

const Matrix<float>& checked_embedding(const Dataset& dataset, const Modality& modality) {
  if (!(modality.weight > 0 && std::isfinite(modality.weight))) {
    fail("the modality '{}' has the weight {}; give one above 0", modality.embedding,
         modality.weight);
  }
  const auto found = dataset.embeddings.find(modality.embedding);
  if (found == dataset.embeddings.end()) {
    fail("the modality '{}' is not among the input's embeddings (obsm); check its name",
         modality.embedding);
  }
  const auto values = found->second.flat();
  if (!std::all_of(values.begin(), values.end(),
                   [](float value) { return std::isfinite(value); })) {
    fail("the modality '{}' has missing or infinite values; fill them in", modality.embedding);
  }
  if (total_variance(found->second) <= 0) {
    fail("the modality '{}' is the same for all cells; leave it out", modality.embedding);
  }
  return found->second;
}

Matrix<float> reduced(const Matrix<float>& embedding, const Dataset& dataset,
                      std::span<const Index> cells, const FeatureOptions& options, Seed seed) {
  Dataset alone{.samples = dataset.samples,
                .values = Values::dense(embedding),
                .feature_names = std::vector<std::string>(embedding.cols())};
  if (!options.batch_key.empty()) {
    alone.annotations.set(options.batch_key, dataset.annotations.at(options.batch_key));
  }
  const Measurements measured{alone.values, first_indices(embedding.cols())};
  Journal unheard;
  return make_features(alone, measured, cells, to_categorical(take(dataset.samples, cells)), {},
                       ValueKind::normalized, options, seed, unheard)
      .values;
}

}  // namespace

std::vector<Modality> parse_modalities(const Names& texts) {
  constexpr std::string_view kSlot = "obsm/";
  std::vector<Modality> modalities;
  for (std::string_view text : texts) {
    if (text.starts_with(kSlot)) text.remove_prefix(kSlot.size());
    const std::size_t sign = text.rfind('=');
    Modality& modality = modalities.emplace_back(Modality{std::string(text.substr(0, sign))});
    if (sign == text.npos) continue;
    const char* last = text.data() + text.size();
    const auto [end, error] = fast_float::from_chars(text.data() + sign + 1, last, modality.weight);
    if (error != std::errc() || end != last) {
      fail("`modality` '{}' has no number after '='; write it as obsm/X_he=0.5", text);
    }
  }
  return modalities;
}

Matrix<float> add_modalities(Matrix<float> features, const Dataset& dataset,
                             std::span<const Index> cells, std::span<const Modality> modalities,
                             const FeatureOptions& options, Seed seed) {
  if (modalities.empty()) return features;
  const double variance = std::max(total_variance(features), 1e-12);
  for (const Modality& modality : modalities) {
    const auto extra = reduced(checked_embedding(dataset, modality), dataset, cells, options, seed);
    const auto scale = static_cast<float>(
        std::sqrt(modality.weight * variance / std::max(total_variance(extra), 1e-30)));
    Matrix<float> both(features.rows(), features.cols() + extra.cols());
    for (std::size_t i = 0; i < both.rows(); ++i) {
      const auto rest = std::copy_n(features.row(i).begin(), features.cols(), both.row(i).begin());
      std::transform(extra.row(i).begin(), extra.row(i).end(), rest,
                     [scale](float value) { return scale * value; });
    }
    features = std::move(both);
  }
  return features;
}

}  // namespace parcella
