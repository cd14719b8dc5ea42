#include "parcella/features/missing.hpp"

#include <cmath>
#include <numeric>

#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/random.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/intensities.hpp"
#include "parcella/features/normalized_rows.hpp"

namespace parcella {
namespace {

/// No cell shows a feature, where this many should: by chance, that happens once in 20,000.
constexpr double kLeastExpected = 10;
/// A sample that clearly lacks this share of the features had another panel.
constexpr double kOtherPanel = 0.05;
constexpr std::size_t kPatchCells = 32;
constexpr std::size_t kPatches = 256;
/// The patch that stands for the tissue with least of a feature, as a quantile.
constexpr double kPoorPatch = 0.1;
constexpr std::size_t kWidestFilled = 200;

struct Patch {
  std::size_t sample;
  std::span<const Index> cells;
  std::vector<float> shares;  ///< Per feature, of cells that depart from the usual value.
};

/// The usual value is zero, or, in scaled values, whatever zero became.
std::vector<float> departing_shares(const Measurements& measured, std::span<const Index> cells) {
  const Values& values = measured.values;
  std::vector<float> first(values.cols);
  values.for_each_nonzero(cells[0], [&](Index j, float value) { first[j] = value; });
  std::vector<float> nonzero(values.cols);
  std::vector<float> like_first(values.cols);
  for (const Index cell : cells) {
    values.for_each_nonzero(cell, [&](Index j, float value) {
      ++nonzero[j];
      like_first[j] += static_cast<float>(value == first[j]);
    });
  }
  const auto count = static_cast<float>(cells.size());
  std::vector<float> shares;
  for (const Index j : measured.features) {
    shares.push_back((first[j] < 0 ? count - like_first[j] : nonzero[j]) / count);
  }
  return shares;
}

std::vector<Patch> draw_patches(const Measurements& measured, const PerSample& samples) {
  std::size_t total = 0;
  for (const auto& cells : samples) total += cells.size();
  std::vector<Patch> patches;
  for (std::size_t sample = 0; sample < samples.size(); ++sample) {
    const std::span cells(samples[sample]);
    const std::size_t size = std::min(kPatchCells, cells.size());
    const std::size_t count =
        std::clamp<std::size_t>(kPatches * cells.size() / total, 1, cells.size() / size);
    for (std::size_t i = 0; i < count; ++i) {
      patches.push_back({sample, cells.subspan(i * cells.size() / count, size)});
    }
  }
  parallel_for(patches.size(), [&](std::size_t i) {
    patches[i].shares = departing_shares(measured, patches[i].cells);
  });
  return patches;
}

/// Per feature, the share of cells that show it in a poor patch of the samples where it varies.
std::vector<double> poorest_shares(const std::vector<Patch>& patches,
                                   const std::vector<std::vector<bool>>& is_constant) {
  std::vector<double> poorest(is_constant.front().size());
  const auto judge = [&](std::size_t j) {
    std::vector<float> shares;
    for (const Patch& patch : patches) {
      if (!is_constant[patch.sample][j]) shares.push_back(patch.shares[j]);
    }
    // What varies nowhere, yet is not zero, can only tell samples apart.
    const auto shows = [j](const Patch& patch) { return patch.shares[j] > 0; };
    poorest[j] = !shares.empty()                       ? quantile(std::move(shares), kPoorPatch)
                 : std::ranges::any_of(patches, shows) ? 1
                                                       : 0;
  };
  parallel_for(poorest.size(), judge, 256);
  return poorest;
}

/// How much of the usual signal each sample's cells show in the features that it has, at most 1.
std::vector<double> relative_depths(const std::vector<Patch>& patches,
                                    const std::vector<std::vector<bool>>& is_constant) {
  std::vector<double> usual(is_constant.front().size());
  for (const Patch& patch : patches) {
    for (std::size_t j = 0; j < usual.size(); ++j) usual[j] += patch.shares[j];
  }
  std::vector<double> own(is_constant.size());
  std::vector<double> others(is_constant.size(), 1e-9);
  for (const Patch& patch : patches) {
    for (std::size_t j = 0; j < usual.size(); ++j) {
      own[patch.sample] += patch.shares[j];
      others[patch.sample] += usual[j] / static_cast<double>(patches.size());
    }
  }
  for (std::size_t s = 0; s < own.size(); ++s) own[s] = std::min(1.0, own[s] / others[s]);
  return own;
}

/// The linear relations among a panel's markers, learnt from the samples that have them.
class PanelModel {
 public:
  PanelModel(const Measurements& measured, ValueKind kind, const PerSample& samples,
             const PerSample& lacked) {
    const std::size_t width = measured.features.size();
    const std::size_t each = std::max<std::size_t>(100, 20'000 / samples.size());
    Random random(kDefaultSeed);
    std::vector<Index> cells;
    std::vector<Index> owners;
    for (std::size_t s = 0; s < samples.size(); ++s) {
      for (const Index i : random.sample(samples[s].size(), each)) cells.push_back(samples[s][i]);
      owners.resize(cells.size(), static_cast<Index>(s));
    }
    Matrix<float> rows = NormalizedRows(measured, cells, measured.features).dense(0, cells.size());
    means_.resize(width);
    shares_.resize(width);
    for (std::size_t j = 0; j < width; ++j) {
      std::vector<float> present;
      for (std::size_t i = 0; i < rows.rows(); ++i) {
        if (!std::ranges::binary_search(lacked[owners[i]], j)) present.push_back(rows(i, j));
      }
      Matrix<float> column(present.size(), 1, std::vector(present));
      if (kind == ValueKind::intensities) {
        cofactors_.push_back(intensity_cofactors(column)[0]);
        compress_intensities(column, {&cofactors_.back(), 1});
      }
      means_[j] = column_means(column)[0];
      shares_[j] = static_cast<double>(present.size()) / static_cast<double>(rows.rows());
    }
    compress(rows);
    // Within samples, so that gains are not learnt as relations, and a constant adds nothing.
    subtract_rows(rows, owners, group_means(rows, owners, samples.size()));
    covariance_ = covariance(rows);
  }

  /// Overwrites the columns `lacked` of raw `rows` with their regression on the others.
  void fill(Matrix<float>& rows, const std::vector<Index>& lacked) const {
    const Matrix<float> slopes = slopes_for(lacked);
    Matrix<float> centered = rows;
    compress(centered);
    for (std::size_t i = 0; i < rows.rows(); ++i) {
      for (std::size_t j = 0; j < rows.cols(); ++j) centered(i, j) -= static_cast<float>(means_[j]);
    }
    const Matrix<float> predicted = multiply(centered, slopes);
    for (std::size_t i = 0; i < rows.rows(); ++i) {
      for (std::size_t m = 0; m < lacked.size(); ++m) {
        const double value = predicted(i, m) + means_[lacked[m]];
        rows(i, lacked[m]) = static_cast<float>(
            cofactors_.empty() ? value : cofactors_[lacked[m]] * std::sinh(std::max(value, 0.0)));
      }
    }
  }

 private:
  void compress(Matrix<float>& rows) const {
    if (!cofactors_.empty()) compress_intensities(rows, cofactors_);
  }

  /// Features × lacked. The rows of the lacked features are zero.
  Matrix<float> slopes_for(const std::vector<Index>& lacked) const {
    constexpr double kRidge = 0.05;
    const std::size_t width = means_.size();
    Matrix<double> among = covariance_;
    Matrix<double> toward(width, lacked.size());
    for (std::size_t j = 0; j < width; ++j) {
      const bool is_lacked = std::ranges::binary_search(lacked, j);
      for (std::size_t m = 0; m < lacked.size(); ++m) {
        if (!is_lacked) toward(j, m) = covariance_(j, lacked[m]) / shares_[lacked[m]];
        among(j, lacked[m]) = among(lacked[m], j) = 0;
      }
    }
    for (std::size_t j = 0; j < width; ++j) among(j, j) = (1 + kRidge) * covariance_(j, j) + 1e-12;
    return Matrix<float>(solve(among, toward).view());
  }

  std::vector<float> cofactors_;  ///< Of intensities only.
  std::vector<double> means_;
  std::vector<double> shares_;  ///< Of the cells that have the feature.
  Matrix<double> covariance_;
};

bool fill_panel(Measurements& measured, ValueKind kind, const PerSample& samples,
                const PerSample& missing) {
  const auto& features = measured.features;
  PerSample lacked(samples.size());
  for (std::size_t s = 0; s < samples.size(); ++s) {
    for (std::size_t j = 0; j < features.size(); ++j) {
      if (std::ranges::binary_search(missing[s], features[j])) lacked[s].push_back(j);
    }
  }
  if (std::ranges::all_of(lacked, &std::vector<Index>::empty)) return false;
  const PanelModel model(measured, kind, samples, lacked);
  const Values& values = measured.values;
  Matrix<float> all = NormalizedRows(values, first_indices(values.rows), first_indices(values.cols))
                          .dense(0, values.rows);
  parallel_for(samples.size(), [&](std::size_t s) {
    if (lacked[s].empty()) return;
    Matrix<float> rows = NormalizedRows(measured, samples[s], features).dense(0, samples[s].size());
    model.fill(rows, lacked[s]);
    for (std::size_t i = 0; i < rows.rows(); ++i) {
      for (const Index j : lacked[s]) all(samples[s][i], features[j]) = rows(i, j);
    }
  });
  measured.values = Values::dense(std::move(all));
  return true;
}

}  // namespace

std::vector<bool> are_constant(const Values& values, std::span<const Index> cells,
                               std::span<const Index> features) {
  std::vector<float> first(values.cols);
  values.for_each_nonzero(cells[0], [&](Index j, float value) { first[j] = value; });
  // A constant feature has no non-zeros, or as many that equal the first as there are cells.
  std::vector<double> counts(2 * values.cols);
  std::vector<bool> is_constant(features.size(), true);
  // In most data every feature has varied after a few cells.
  for (std::size_t seen = 0; seen < cells.size() && std::ranges::count(is_constant, true) > 0;) {
    const auto next = cells.subspan(seen, std::min(cells.size() - seen, 3 * seen + 64));
    const auto add = [&](std::size_t begin, std::size_t end, double* sums) {
      for (const Index cell : next.subspan(begin, end - begin)) {
        values.for_each_nonzero(cell,
                                [&](Index j, float value) { ++sums[2 * j + (value == first[j])]; });
      }
    };
    std::ranges::transform(counts, parallel_sum(next.size(), counts.size(), add, 4096),
                           counts.begin(), std::plus());
    seen += next.size();
    for (std::size_t at = 0; at < features.size(); ++at) {
      const Index j = features[at];
      is_constant[at] = counts[2 * j] == 0 && (first[j] == 0 || counts[2 * j + 1] == seen);
    }
  }
  return is_constant;
}

std::vector<Index> missing_among(const std::vector<bool>& is_constant,
                                 std::span<const double> expected) {
  auto constant = first_indices(is_constant.size());
  std::erase_if(constant, [&](Index j) { return !is_constant[j]; });
  auto clear = constant;
  std::erase_if(clear, [&](Index j) { return expected[j] < kLeastExpected; });
  const auto testable =
      std::ranges::count_if(expected, [](double cells) { return cells >= kLeastExpected; });
  const bool has_other_panel = static_cast<double>(clear.size()) >
                               std::max(2.0, kOtherPanel * static_cast<double>(testable));
  return has_other_panel ? constant : clear;
}

PerSample find_missing(const Measurements& measured, const PerSample& samples) {
  PerSample missing(samples.size());
  if (samples.size() < 2) return missing;
  std::vector<std::vector<bool>> is_constant(samples.size());
  parallel_for(samples.size(), [&](std::size_t s) {
    is_constant[s] = are_constant(measured.values, samples[s], measured.features);
  });
  const auto has_any = [](const auto& flags) { return std::ranges::count(flags, true) > 0; };
  if (std::ranges::none_of(is_constant, has_any)) return missing;

  const auto patches = draw_patches(measured, samples);
  const auto poorest = poorest_shares(patches, is_constant);
  const auto depths = relative_depths(patches, is_constant);
  for (std::size_t s = 0; s < samples.size(); ++s) {
    auto expected = poorest;
    for (double& cells : expected) cells *= depths[s] * static_cast<double>(samples[s].size());
    missing[s] = take(measured.features, missing_among(is_constant[s], expected));
  }
  return missing;
}

bool fill_or_drop(Measurements& measured, ValueKind kind, const PerSample& samples,
                  const PerSample& missing) {
  std::vector<std::size_t> lacking(measured.values.cols);
  for (const auto& features : missing) {
    for (const Index feature : features) ++lacking[feature];
  }
  const bool fills = kind != ValueKind::counts && measured.values.cols <= kWidestFilled;
  std::erase_if(measured.features,
                [&](Index feature) { return lacking[feature] >= (fills ? samples.size() : 1); });
  return fills && fill_panel(measured, kind, samples, missing);
}

}  // namespace parcella
