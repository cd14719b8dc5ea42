#include "parcella/features/genes.hpp"

#include <strings.h>

#include <cmath>

#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

bool starts_with_in_any_case(std::string_view text, std::string_view prefix) {
  return text.size() >= prefix.size() &&
         strncasecmp(text.data(), prefix.data(), prefix.size()) == 0;
}

/// Standardises the scores within each of twenty equal groups of `by_mean`.
void standardize_in_bins(std::span<const Index> by_mean, std::vector<double>& scores) {
  const std::size_t bins = std::clamp<std::size_t>(by_mean.size() / 20, 1, 20);
  for (std::size_t bin = 0; bin < bins; ++bin) {
    const std::size_t begin = by_mean.size() * bin / bins;
    const auto members = by_mean.subspan(begin, by_mean.size() * (bin + 1) / bins - begin);
    double sum = 0;
    double squares = 0;
    for (const Index feature : members) {
      sum += scores[feature];
      squares += scores[feature] * scores[feature];
    }
    const double mean = sum / static_cast<double>(members.size());
    const double variance = squares / static_cast<double>(members.size()) - mean * mean;
    for (const Index feature : members) {
      scores[feature] = (scores[feature] - mean) / std::sqrt(std::max(variance, 1e-12));
    }
  }
}

}  // namespace

bool is_technical_gene(std::string_view name) {
  // R rewrites the dash as a dot, and flies use a colon.
  for (const std::string_view prefix : {"MT-", "MT.", "MT:", "ERCC-", "ERCC."}) {
    if (starts_with_in_any_case(name, prefix)) return true;
  }
  return false;
}

std::vector<float> cell_totals(const Values& values, std::span<const Index> cells,
                               std::span<const Index> features) {
  std::vector<float> counted(values.cols, 0);
  for (const Index feature : features) counted[feature] = 1;
  std::vector<float> totals(cells.size());
  parallel_for(
      cells.size(),
      [&](std::size_t i) {
        double total = 0;
        values.for_each_nonzero(cells[i],
                                [&](Index j, float value) { total += counted[j] * value; });
        totals[i] = static_cast<float>(total);
      },
      512);
  return totals;
}

std::vector<float> size_scales(std::vector<float> totals, double target) {
  for (float& total : totals) total = total > 0 ? static_cast<float>(target / total) : 0;
  return totals;
}

std::vector<Index> detected_features(const Values& values, std::span<const Index> cells,
                                     std::span<const Index> features) {
  const auto seen = parallel_sum(
      cells.size(), values.cols, [&](std::size_t begin, std::size_t end, double* sums) {
        for (std::size_t i = begin; i < end; ++i) {
          values.for_each_nonzero(cells[i], [sums](Index j, float /*value*/) { ++sums[j]; });
        }
      });
  std::vector<Index> detected;
  for (const double least : {3, 1}) {
    if (!detected.empty()) break;
    std::copy_if(features.begin(), features.end(), std::back_inserter(detected),
                 [&](Index feature) { return seen[feature] >= least; });
  }
  return detected;
}

std::vector<Index> variable_features(const Values& values, std::span<const Index> cells,
                                     std::span<const Index> features, std::span<const float> scales,
                                     std::size_t count) {
  std::vector<Index> ranked(features.begin(), features.end());
  if (ranked.size() <= count) return ranked;
  const auto add_moments = [&](std::size_t begin, std::size_t end, double* sums) {
    for (std::size_t i = begin; i < end; ++i) {
      const double scale = scales.empty() ? 1 : scales[i];
      values.for_each_nonzero(cells[i], [&](Index j, float value) {
        sums[2 * j] += scale * value;
        sums[2 * j + 1] += scale * value * scale * value;
      });
    }
  };
  const auto sums = parallel_sum(cells.size(), 2 * values.cols, add_moments);
  const auto mean = [&](Index j) { return sums[2 * j] / static_cast<double>(cells.size()); };
  const bool has_negatives =
      std::any_of(values.data.begin(), values.data.end(), [](float value) { return value < 0; });
  std::vector<double> scores(values.cols);
  for (const Index j : features) {
    const double variance = sums[2 * j + 1] / static_cast<double>(cells.size()) - mean(j) * mean(j);
    scores[j] = has_negatives ? variance : std::log(std::max(variance / mean(j), 1e-9));
  }
  // Centred values have no dispersion to speak of, so their variance has to do.
  if (!has_negatives) {
    std::stable_sort(ranked.begin(), ranked.end(),
                     [&](Index a, Index b) { return mean(a) < mean(b); });
    standardize_in_bins(ranked, scores);
  }
  std::stable_sort(ranked.begin(), ranked.end(),
                   [&](Index a, Index b) { return scores[a] > scores[b]; });
  ranked.resize(count);
  std::sort(ranked.begin(), ranked.end());
  return ranked;
}

}  // namespace parcella
