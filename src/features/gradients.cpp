#include "parcella/features/gradients.hpp"

#include <cmath>

#include "parcella/cluster/kmeans.hpp"
#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/core/table.hpp"
#include "parcella/features/intensities.hpp"
#include "parcella/graph/neighbors.hpp"

namespace parcella {
namespace {

struct GradientTuning {
  std::size_t least_cells = 200;
  std::size_t fitted_cells = 3000;
  std::size_t states = 24;
  std::size_t regions = 12;
  std::size_t tested_cells = 10'000;
  int rounds = 10;
  double ridge = 0.02;      ///< Holds the field where the states leave it undetermined.
  double above_noise = 3;   ///< A mode counts at this many times the strength that noise reaches.
  std::size_t windows = 8;  ///< Along each axis, to tell a ramp from a step.
  /// A mode is dropped where the median window shows less of its slope, and kept whole above.
  double step_slope = 0.4;
  double ramp_slope = 0.7;
  double least_errors = 3.5;  ///< By which that slope must exceed 0.
};
constexpr GradientTuning kGradientTuning;
constexpr std::size_t kTerms = 9;
constexpr double kMedianError = 1.25;  ///< The standard error of a median over that of a mean.

/// The first two coordinates, from -1 to 1.
Matrix<float> unit_positions(const Matrix<double>& positions) {
  Matrix<float> scaled(positions.rows(), 2);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    double low = positions(0, axis);
    double high = low;
    for (std::size_t i = 0; i < positions.rows(); ++i) {
      low = std::min(low, positions(i, axis));
      high = std::max(high, positions(i, axis));
    }
    for (std::size_t i = 0; high > low && i < positions.rows(); ++i) {
      scaled(i, axis) = static_cast<float>((2 * positions(i, axis) - low - high) / (high - low));
    }
  }
  return scaled;
}

/// The terms of a cubic, centred and orthonormal over the cells.
Matrix<float> cubic_basis(const Matrix<float>& positions) {
  Matrix<float> terms(positions.rows(), kTerms);
  for (std::size_t i = 0; i < terms.rows(); ++i) {
    const float x = positions(i, 0);
    const float y = positions(i, 1);
    const float row[kTerms] = {x,         y,         x * x,     x * y,    y * y,
                               x * x * x, x * x * y, x * y * y, y * y * y};
    std::ranges::copy(row, terms.row(i).begin());
  }
  standardize(terms);
  auto [variances, axes] = symmetric_eigen(covariance(terms));
  for (std::size_t i = 0; i < kTerms; ++i) {
    for (std::size_t j = 0; j < kTerms; ++j) {
      axes(i, j) *= variances[j] > 1e-5 ? 1 / std::sqrt(variances[j]) : 0;
    }
  }
  return multiply(terms, Matrix<float>(axes.view()));
}

Matrix<float> centered_by(Matrix<float> rows, std::span<const Index> groups, std::size_t count) {
  subtract_rows(rows, groups, group_means(rows, groups, count));
  return rows;
}

Matrix<float> without_field(const Matrix<float>& values, const Matrix<float>& basis,
                            const Matrix<double>& field) {
  Matrix<float> rest = multiply(basis, Matrix<float>(field.view()));
  std::ranges::transform(values.flat(), rest.flat(), rest.data(), std::minus());
  return rest;
}

struct Fit {
  Matrix<double> field;  ///< Terms × features.
  Matrix<double> gram;   ///< Of the terms within states: how well the cells determine each.
};

Fit fit_field(const Matrix<float>& values, const Matrix<float>& basis) {
  const std::size_t count = std::min(kGradientTuning.states, 1 + values.rows() / 50);
  auto states =
      kmeans(values, count, {.starts = 1, .max_iterations = 4, .sample_size = 1000}).labels;
  for (int round = 1;; ++round) {
    const Matrix<float> within = centered_by(basis, states, count);
    const Matrix<double> evidence = cross_product(within, within);
    Matrix<double> gram = evidence;
    for (std::size_t j = 0; j < kTerms; ++j) {
      gram(j, j) += kGradientTuning.ridge * static_cast<double>(values.rows());
    }
    Matrix<double> field = solve(gram, cross_product(within, values));
    if (round == kGradientTuning.rounds) return {std::move(field), evidence};
    const Matrix<float> flat = without_field(values, basis, field);
    const Neighbors nearest = nearest_rows(flat, group_means(flat, states, count), 1);
    std::ranges::copy(nearest.indices.flat(), states.begin());
  }
}

std::vector<Index> windows_of(const Matrix<float>& positions) {
  const auto place = [](float position) {
    return std::min(static_cast<std::size_t>((position + 1) / 2 * kGradientTuning.windows),
                    kGradientTuning.windows - 1);
  };
  std::vector<Index> windows(positions.rows());
  for (std::size_t i = 0; i < windows.size(); ++i) {
    windows[i] = static_cast<Index>(place(positions(i, 0)) * kGradientTuning.windows +
                                    place(positions(i, 1)));
  }
  return windows;
}

/// The drawn cells' kinds of neighbourhood. These show faint domains that single cells do not.
std::vector<Index> find_regions(const Matrix<float>& logs, std::span<const double> weights,
                                const Graph& graph, std::span<const Index> drawn) {
  Matrix<float> means = take_rows(logs, drawn);
  for (std::size_t i = 0; i < drawn.size(); ++i) {
    const auto mean = means.row(i);
    for (const Index other : graph.neighbors(drawn[i])) {
      std::ranges::transform(mean, logs.row(other), mean.begin(), std::plus());
    }
    const float share = 1 / static_cast<float>(graph.degree(drawn[i]) + 1);
    for (std::size_t j = 0; j < mean.size(); ++j) mean[j] *= share * static_cast<float>(weights[j]);
  }
  return kmeans(means, kGradientTuning.regions,
                {.starts = 1, .max_iterations = 8, .sample_size = 1000})
      .labels;
}

/// The weighted median over the windows of the slope of `seen` on `fitted`, in one column.
double median_slope(const Matrix<float>& fitted, const Matrix<float>& seen, std::size_t column,
                    std::span<const Index> windows) {
  std::vector<std::pair<double, double>> slopes(kGradientTuning.windows * kGradientTuning.windows,
                                                {0, 1e-12});
  for (std::size_t i = 0; i < windows.size(); ++i) {
    slopes[windows[i]].first += fitted(i, column) * seen(i, column);
    slopes[windows[i]].second += fitted(i, column) * fitted(i, column);
  }
  double half = 0;
  for (auto& [slope, weight] : slopes) {
    slope /= weight;
    weight = std::sqrt(weight);
    half += weight / 2;
  }
  std::ranges::sort(slopes);
  for (const auto& [slope, weight] : slopes) {
    half -= weight;
    if (half <= 0) return slope;
  }
  return 0;
}

/// The polynomial also takes up noise, and part of any faint border between large domains. So each
/// of the field's modes must stand out, and must rise all over the piece. Empty if none does.
Matrix<double> keep_ramps(const Fit& fit, const Matrix<float>& values, const Matrix<float>& basis,
                          std::span<const Index> windows, std::span<const Index> regions) {
  const Matrix<double>& field = fit.field;
  Matrix<double> spread = covariance(without_field(values, basis, field));
  for (std::size_t j = 0; j < spread.rows(); ++j) spread(j, j) += 0.05;
  const Matrix<double> readout = solve(spread, Matrix<double>(field.view().transposed()));
  const auto [strengths, modes] = symmetric_eigen(product(field, readout));
  // Slopes are measured among cells of one window and one kind of region, which no border parts.
  std::vector<Index> groups(windows.size());
  for (std::size_t i = 0; i < groups.size(); ++i) {
    groups[i] = windows[i] * static_cast<Index>(kGradientTuning.regions) + regions[i];
  }
  const std::size_t count =
      kGradientTuning.windows * kGradientTuning.windows * kGradientTuning.regions;
  const auto fitted = centered_by(multiply(basis, Matrix<float>(modes.view())), groups, count);
  const auto seen =
      centered_by(multiply(values, Matrix<float>(product(readout, modes).view())), groups, count);
  const double noise = std::pow(std::sqrt(values.cols()) + std::sqrt(kTerms), 2);
  const Matrix<double> evidence = product(modes.view().transposed(), product(fit.gram, modes));
  Matrix<double> kept(kTerms, kTerms);
  bool has_ramp = false;
  for (std::size_t j = 0; j < kTerms; ++j) {
    if (strengths[j] * evidence(j, j) <= kGradientTuning.above_noise * noise) continue;
    const double slope = median_slope(fitted, seen, j, windows) / strengths[j];
    double information = 0;
    for (std::size_t i = 0; i < fitted.rows(); ++i)
      information += strengths[j] * fitted(i, j) * fitted(i, j);
    if (slope < kGradientTuning.least_errors * kMedianError / std::sqrt(information)) continue;
    const double share = std::clamp((slope - kGradientTuning.step_slope) /
                                        (kGradientTuning.ramp_slope - kGradientTuning.step_slope),
                                    0.0, 1.0);
    for (std::size_t i = 0; i < kTerms; ++i) kept(i, j) = share * modes(i, j);
    has_ramp |= share > 0;
  }
  if (!has_ramp) return {};
  return product(kept, product(modes.view().transposed(), field));
}

}  // namespace

Matrix<float> staining_gradient(const Matrix<float>& logs, const Matrix<double>& positions,
                                const Graph& graph) {
  if (logs.rows() < kGradientTuning.least_cells) return {};
  const Matrix<float> places = unit_positions(positions);
  const Matrix<float> basis = cubic_basis(places);
  const auto drawn = Random(kDefaultSeed).sample(logs.rows(), kGradientTuning.tested_cells);
  const Matrix<float> terms = take_rows(basis, drawn);
  Matrix<float> values = take_rows(logs, drawn);
  const auto weights = standardize(values).weights;
  const auto fitted = Random(kDefaultSeed).sample(drawn.size(), kGradientTuning.fitted_cells);
  Matrix<double> field =
      keep_ramps(fit_field(take_rows(values, fitted), take_rows(terms, fitted)), values, terms,
                 windows_of(take_rows(places, drawn)), find_regions(logs, weights, graph, drawn));
  if (field.empty()) return {};
  for (std::size_t i = 0; i < kTerms; ++i) {
    for (std::size_t j = 0; j < weights.size(); ++j)
      field(i, j) *= weights[j] > 0 ? 1 / weights[j] : 0;
  }
  return multiply(basis, Matrix<float>(field.view()));
}

}  // namespace parcella
