#include "methods/extension/discriminant.hpp"

#include <cmath>
#include <numeric>

#include "methods/extension/scales.hpp"
#include "methods/extension/tuning.hpp"
#include "parcella/cluster/softmax.hpp"
#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

constexpr std::size_t kMostFittedRows = 20'000;
constexpr std::size_t kMostCalibratedRows = 6000;

/// Shrinks the correlations a little, since the scales are nearly collinear.
void regularize(Matrix<double>& covariance, double shrinkage) {
  for (std::size_t j = 0; j < covariance.rows(); ++j) covariance(j, j) *= 1 + shrinkage;
  add_ridge(covariance, 1e-5);
}

/// Slopes and biases of the log-densities, less the part that all labels share.
std::pair<Matrix<float>, std::vector<double>> linear_terms(const Matrix<float>& means,
                                                           const Matrix<double>& within) {
  const Matrix<double> slopes = solve(within, Matrix<double>(means.view().transposed()));
  std::vector<double> biases(means.rows());
  for (std::size_t c = 0; c < means.rows(); ++c) {
    for (std::size_t j = 0; j < means.cols(); ++j) biases[c] -= slopes(j, c) * means(c, j) / 2;
  }
  return {Matrix<float>(slopes.view()), biases};
}

/// Domains × cells, the layout of the softmax.
Matrix<float> scores_of(const Matrix<float>& rows, const Matrix<float>& slopes) {
  return Matrix<float>(multiply(rows, slopes).view().transposed());
}

std::vector<float> equal_weights(std::size_t count) {
  return std::vector<float>(count, 1 / static_cast<float>(count));
}

/// Turns scores + biases into probabilities, and returns the mean log of the normalising sums.
double softmax(Matrix<float>& scores, std::span<const double> biases) {
  for (std::size_t c = 0; c < scores.rows(); ++c) {
    for (float& score : scores.row(c)) score += static_cast<float>(biases[c]);
  }
  return softmax_columns(scores, equal_weights(scores.cols()));
}

Matrix<float> probabilities_of(const Matrix<float>& rows, const Matrix<float>& slopes,
                               std::span<const double> biases) {
  Matrix<float> scores = scores_of(rows, slopes);
  softmax(scores, biases);
  return scores;
}

/// What to add to `biases` so that the weighted mean probabilities equal `shares`. A Gaussian model
/// fattens thin domains at the cost of their broad neighbours; this moves the borders back.
std::vector<double> share_corrections(Matrix<float> scores, std::span<const double> biases,
                                      std::span<const float> weights,
                                      std::span<const double> shares) {
  constexpr int kRounds = 40;
  constexpr double kStep = 1.5;
  constexpr double kLeast = 1e-4;
  softmax(scores, biases);
  std::vector<double> corrections(shares.size());
  std::vector<float> factors(shares.size(), 1);
  const PackedMatrix by_label(scores);
  const PackedMatrix by_row(scores.view().transposed());
  Matrix<float> per_row(1, scores.cols());
  Matrix<float> per_label(1, shares.size());
  for (int round = 0; round < kRounds; ++round) {
    multiply_block({factors.data(), 1, factors.size()}, by_label, per_row.view());
    for (std::size_t i = 0; i < weights.size(); ++i) per_row(0, i) = weights[i] / per_row(0, i);
    multiply_block(per_row, by_row, per_label.view());
    for (std::size_t c = 0; c < shares.size(); ++c) {
      const double reached = double{per_label(0, c)} * factors[c];
      corrections[c] += kStep * std::log((shares[c] + kLeast) / (reached + kLeast));
      corrections[c] = std::clamp(corrections[c], -20.0, 20.0);
      factors[c] = static_cast<float>(std::exp(corrections[c]));
    }
  }
  return corrections;
}

}  // namespace

ReferenceDiscriminant::ReferenceDiscriminant(const LabeledRows& exemplars,
                                             std::span<const double> cells)
    : means_(group_means(exemplars.rows, exemplars.domains, cells.size())) {
  const double total = std::accumulate(cells.begin(), cells.end(), 0.0);
  for (const double count : cells) shares_.push_back(count / total);
  const auto drawn = count_labels(exemplars.domains);
  Matrix<float> residuals = exemplars.rows;
  subtract_rows(residuals, exemplars.domains, means_);
  std::vector<float> weights;
  for (std::size_t i = 0; i < residuals.rows(); ++i) {
    const Index domain = exemplars.domains[i];
    weights.push_back(static_cast<float>(shares_[domain] / static_cast<double>(drawn[domain])));
    for (float& value : residuals.row(i)) value *= std::sqrt(weights[i]);
  }
  within_ = cross_product(residuals, residuals);
  regularize(within_, kExtension.reference_shrinkage);
  std::tie(slopes_, biases_) = linear_terms(means_, within_);
  auto with_priors = biases_;
  for (std::size_t c = 0; c < shares_.size(); ++c) with_priors[c] += std::log(shares_[c]);
  // A bounded number of exemplars, or the time would grow with the square of the domains.
  std::vector<Index> rows;
  weights.clear();
  for (const auto& members : rows_by_code(exemplars.domains, cells.size())) {
    const auto some = evenly_spaced(members.size(), 1 + kMostCalibratedRows / cells.size());
    rows.append_range(take(members, some));
    const double weight = shares_[exemplars.domains[members[0]]] / static_cast<double>(some.size());
    weights.resize(rows.size(), static_cast<float>(weight));
  }
  calibration_ = share_corrections(scores_of(take_rows(exemplars.rows, rows), slopes_), with_priors,
                                   weights, shares_);
}

std::vector<double> ReferenceDiscriminant::biases_for(const Fit& fit) const {
  std::vector<double> biases = biases_;
  for (std::size_t c = 0; c < biases.size(); ++c) {
    biases[c] += std::log(fit.shares[c] + 1e-9);
    for (std::size_t j = 0; j < slopes_.rows(); ++j) {
      biases[c] -= slopes_(j, c) * fit.shift[j % fit.shift.size()];
    }
  }
  return biases;
}

std::vector<float> ReferenceDiscriminant::shift_given(std::span<const double> mean,
                                                      std::span<const double> shares) const {
  std::vector<float> shift(mean.begin(), mean.begin() + mean.size() / kScales);
  for (std::size_t c = 0; c < shares.size(); ++c) {
    for (std::size_t j = 0; j < shift.size(); ++j)
      shift[j] -= static_cast<float>(shares[c] * means_(c, j));
  }
  return shift;
}

ReferenceDiscriminant::Fit ReferenceDiscriminant::fit_from(const Matrix<float>& projected,
                                                           std::span<const double> mean,
                                                           std::vector<float> shift,
                                                           bool allow_shift) const {
  constexpr int kRounds = 10;
  Fit fit{.shift = std::move(shift), .shares = shares_};
  for (int round = 0; round <= kRounds; ++round) {
    Matrix<float> probabilities = projected;
    fit.log_likelihood = softmax(probabilities, biases_for(fit));
    if (round == kRounds) break;
    fit.shares = column_means(probabilities.view().transposed());
    if (allow_shift) fit.shift = shift_given(mean, fit.shares);
  }
  // Of the part that all domains share, only the mean's distance from the shift differs by start.
  Matrix<double> offset(mean.size(), 1);
  for (std::size_t j = 0; j < mean.size(); ++j)
    offset(j, 0) = mean[j] - fit.shift[j % fit.shift.size()];
  fit.log_likelihood -=
      product(offset.view().transposed(), solve(within_, offset).view())(0, 0) / 2;
  return fit;
}

ReferenceDiscriminant::Fit ReferenceDiscriminant::fit(const Matrix<float>& stacked,
                                                      std::span<const Index> known,
                                                      bool allow_shift) const {
  // A sample of one domain fits every domain equally well after some shift; the small shift wins.
  constexpr double kMarginForLargeShift = 0.1;
  const auto rows = take_rows(
      stacked, take(std::vector(known.begin(), known.end()), evenly_spaced(known.size(), 4000)));
  const auto mean = column_means(rows);
  const Matrix<float> projected = scores_of(rows, slopes_);
  Fit best = fit_from(projected, mean, std::vector<float>(mean.size() / kScales), allow_shift);
  if (allow_shift) {
    Fit centered = fit_from(projected, mean, shift_given(mean, shares_), true);
    if (centered.log_likelihood > best.log_likelihood + kMarginForLargeShift)
      best = std::move(centered);
  }
  auto biases = biases_for(best);
  for (std::size_t c = 0; c < biases.size(); ++c) biases[c] += calibration_[c];
  best.labels = top_rows(probabilities_of(stacked, slopes_, biases));
  return best;
}

Matrix<float> self_train(const Matrix<float>& stacked, std::span<const Index> start,
                         std::size_t count, const SelfTraining& options) {
  const auto fitted = evenly_spaced(stacked.rows(), kMostFittedRows);
  const Matrix<float> rows = take_rows(stacked, fitted);
  auto labels = take(std::vector(start.begin(), start.end()), fitted);
  const std::vector<float> weights = equal_weights(rows.rows());
  const auto mean = column_means(rows);
  const Matrix<double> total = covariance(rows);
  for (int round = 1;; ++round) {
    auto sizes = count_labels(labels);
    sizes.resize(count);
    const Matrix<float> means = group_means(rows, labels, count);
    Matrix<double> within = total;
    std::vector<double> shares;
    for (std::size_t c = 0; c < count; ++c) {
      shares.push_back(static_cast<double>(sizes[c]) / static_cast<double>(rows.rows()));
      for (std::size_t i = 0; i < mean.size(); ++i) {
        const double scaled = shares[c] * (means(c, i) - mean[i]);
        for (std::size_t j = 0; j < mean.size(); ++j)
          within(i, j) -= scaled * (means(c, j) - mean[j]);
      }
    }
    // The subtraction above is only as exact as the total is large.
    for (std::size_t j = 0; j < mean.size(); ++j) within(j, j) += 1e-4 * total(j, j);
    regularize(within, kExtension.sample_shrinkage);
    auto [slopes, biases] = linear_terms(means, within);
    for (std::size_t c = 0; c < count; ++c) biases[c] += sizes[c] > 0 ? std::log(shares[c]) : -1e30;
    Matrix<float> scores = scores_of(rows, slopes);
    if (options.keeps_shares) {
      const auto corrections = share_corrections(scores, biases, weights, shares);
      for (std::size_t c = 0; c < count; ++c) biases[c] += corrections[c];
    }
    softmax(scores, biases);
    auto next = top_rows(scores);
    const auto changed = std::inner_product(next.begin(), next.end(), labels.begin(),
                                            std::size_t{0}, std::plus(), std::not_equal_to());
    if (round == options.rounds || changed * 1000 <= labels.size()) {
      return probabilities_of(stacked, slopes, biases);
    }
    labels = std::move(next);
  }
}

}  // namespace parcella
