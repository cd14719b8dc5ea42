#include "methods/extension/novelty.hpp"

#include <boost/math/distributions/normal.hpp>
#include <cmath>
#include <numeric>
#include <tuple>

#include "methods/extension/scales.hpp"
#include "methods/extension/tuning.hpp"
#include "parcella/cluster/kmeans.hpp"
#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

constexpr std::size_t kMostExemplars = 4000;

Matrix<float> as_row(std::span<const float> values) {
  return {1, values.size(), {values.begin(), values.end()}};
}

std::vector<float> as_vector(const Matrix<float>& row) {
  return {row.flat().begin(), row.flat().end()};
}

double sum_of(std::span<const double> values) {
  return std::ranges::fold_left(values, 0.0, std::plus());
}

/// Each value stands at the middle of its weight, and the quantile is interpolated between them.
double weighted_quantile(std::span<const double> values, std::span<const double> weights,
                         double share) {
  auto order = first_indices(values.size());
  std::ranges::stable_sort(order, {}, [&](Index i) { return values[i]; });
  double left = share * sum_of(weights) - weights[order[0]] / 2;
  for (std::size_t i = 1; i < order.size(); ++i) {
    const double step = (weights[order[i - 1]] + weights[order[i]]) / 2;
    if (left <= step) {
      return std::lerp(values[order[i - 1]], values[order[i]], std::max(left, 0.0) / step);
    }
    left -= step;
  }
  return values[order.back()];
}

Matrix<float> rescaled(const Whitening& whitening, Matrix<float> rows, float power) {
  Matrix<float> along = multiply(rows, whitening.directions);
  for (std::size_t c = 0; c < along.cols(); ++c) {
    const float change = std::pow(whitening.factors[c], power) - 1;
    for (std::size_t i = 0; i < along.rows(); ++i) along(i, c) *= change;
  }
  multiply_block(along, PackedMatrix(whitening.directions.view().transposed()), rows.view(),
                 Accumulate::yes);
  const float scale = std::pow(whitening.unit, -power);
  for (float& value : rows.flat()) value *= scale;
  return rows;
}

/// The exemplars at one scale, less the mean of their domain.
Matrix<float> deviations_at(const LabeledRows& exemplars, std::size_t domains, std::size_t scale) {
  Matrix<float> rows(scale_of(exemplars.rows, scale));
  subtract_rows(rows, exemplars.domains, group_means(rows, exemplars.domains, domains));
  return rows;
}

/// One domain has no distance to another, so the spread of its neighbourhoods stands in.
double unit_of(const Matrix<float>& profiles, const Reference& reference) {
  if (const double gap = median_gap(profiles); gap > 0) return gap;
  const auto near = deviations_at(reference.exemplars, profiles.rows(), 1);
  return std::sqrt(squared_length(near.flat()) / static_cast<double>(near.rows()) + 1e-12);
}

/// For the covariance of the widest scale within domains, plus an equal total of even variance for
/// what the reference has not seen vary.
Whitening fit_whitening(const Reference& reference, const Matrix<float>& patterns,
                        const Matrix<float>& profiles) {
  // Spread over thousands of genes, the even variance would be so low that only their noise counts.
  constexpr std::size_t kMostDimensions = 100;
  auto within = covariance(deviations_at(reference.exemplars, profiles.rows(), kScales - 1));
  add_ridge(within, 1e-3);
  const Matrix<float> root = multiply(patterns, Matrix<float>(cholesky(within).view()));
  const auto [variances, vectors] = symmetric_eigen(cross_product(root, root));
  const double even =
      sum_of(variances) / static_cast<double>(std::min(patterns.rows(), kMostDimensions)) + 1e-12;
  Whitening whitening{multiply(root, Matrix<float>(vectors.view()))};
  for (std::size_t c = 0; c < variances.size(); ++c) {
    const double variance = std::max(variances[c], 1e-4 * even);
    whitening.factors.push_back(static_cast<float>(std::sqrt(even / (even + variance))));
    for (std::size_t j = 0; j < patterns.rows(); ++j) {
      whitening.directions(j, c) /= static_cast<float>(std::sqrt(variance));
    }
  }
  whitening.unit = static_cast<float>(unit_of(whitening.apply(profiles), reference));
  return whitening;
}

/// Per domain, the profiles of clusters of its exemplars. A domain may hold several kinds of
/// tissue, such as one that a single sample has, which no mix of the domains' means is like.
std::vector<Matrix<float>> domain_variants(const Reference& reference,
                                           const Matrix<float>& patterns,
                                           const Matrix<float>& profiles) {
  constexpr std::size_t kLeastCells = 25;
  const auto alone = deviations_at(reference.exemplars, profiles.rows(), 0);
  const auto near = deviations_at(reference.exemplars, profiles.rows(), 1);
  const auto members = rows_by_code(reference.exemplars.domains, profiles.rows());
  std::vector<Matrix<float>> variants;
  for (std::size_t d = 0; d < members.size(); ++d) {
    const std::size_t count = std::min(kExtension.variants, 1 + members[d].size() / kLeastCells);
    const auto parts =
        kmeans(take_rows(near, members[d]), count, {.starts = 1, .max_iterations = 15});
    auto& own = variants.emplace_back(
        multiply(group_means(take_rows(alone, members[d]), parts.labels, count),
                 patterns.view().transposed()));
    for (std::size_t part = 0; part < count; ++part) {
      std::ranges::transform(own.row(part), profiles.row(d), own.row(part).begin(), std::plus());
    }
  }
  return variants;
}

RegionProfiles whitened(RegionProfiles regions, const Whitening& whitening) {
  regions.means = whitening.apply(std::move(regions.means));
  regions.errors = whitening.apply(std::move(regions.errors));
  return regions;
}

}  // namespace

Matrix<float> Whitening::apply(Matrix<float> rows) const {
  return rescaled(*this, std::move(rows), 1);
}

Matrix<float> Whitening::undo(Matrix<float> rows) const {
  return rescaled(*this, std::move(rows), -1);
}

NoveltyTest::NoveltyTest(const Reference& reference, std::span<const Index> features,
                         Matrix<float> profiles)
    : profiles_(std::move(profiles)),
      plain_hull_(inflated(profiles_, kExtension.hull_inflation)),
      whitening_(fit_whitening(reference, take_rows(reference.patterns, features), profiles_)),
      hull_(whitening_.apply(plain_hull_.corners())),
      cells_(reference.cells),
      longest_shift_(std::max(kExtension.plausible_shift * unit_of(profiles_, reference),
                              3 * reference.batch_spread)) {
  const auto center = column_means(hull_.corners());
  center_.assign(center.begin(), center.end());
  if (reference.model.kind == ValueKind::intensities) {
    for (const Index j : features) gain_.push_back(static_cast<float>(reference.model.weights[j]));
  }
  const Matrix<float> patterns = take_rows(reference.patterns, features);
  for (auto& parts : domain_variants(reference, patterns, profiles_)) {
    variants_.emplace_back(whitening_.apply(inflated(std::move(parts), kExtension.hull_inflation)));
  }
  calibrate(reference, patterns);
}

void NoveltyTest::calibrate(const Reference& reference, const Matrix<float>& patterns) {
  constexpr std::size_t kLeastCells = 30;
  const auto drawn = evenly_spaced(reference.exemplars.domains.size(), kMostExemplars);
  const Matrix<float> stacked = take_rows(reference.exemplars.rows, drawn);
  const auto regions = cut_into_regions(Matrix<float>(scale_of(stacked, kScales - 1)), stacked,
                                        cells_.size(), kLeastCells, kDefaultSeed);
  if (count_labels(regions).empty()) return;
  // Exemplars hold only components, so the domains' profiles supply the rest.
  const auto domains = take(reference.exemplars.domains, drawn);
  const auto deviations = take_rows(deviations_at(reference.exemplars, cells_.size(), 0), drawn);
  const RegionProfiles own =
      profile_regions(regions, [&](std::span<const Index> labels, std::size_t count) {
        Matrix<float> means =
            multiply(group_means(deviations, labels, count), patterns.view().transposed());
        const auto sizes = count_labels(labels);
        for (std::size_t i = 0; i < labels.size(); ++i) {
          for (std::size_t j = 0; labels[i] >= 0 && j < means.cols(); ++j) {
            means(labels[i], j) += profiles_(domains[i], j) / static_cast<float>(sizes[labels[i]]);
          }
        }
        return means;
      });
  const Fit fit = fit_at(hull_, whitened(own, whitening_), std::vector<float>(profiles_.cols()));
  double squares = 0;
  for (std::size_t r = 0; r < own.cells.size(); ++r) {
    const double share = own.cells[r] / sum_of(own.cells);
    null_mean_ += share * fit.distances[r];
    squares += share * fit.distances[r] * fit.distances[r];
  }
  null_deviation_ = std::sqrt(std::max(0.0, squares - null_mean_ * null_mean_));
}

double NoveltyTest::critical_distance(double mean, double false_novelty) const {
  const double deviation =
      std::max({null_deviation_, kExtension.least_spread, kExtension.least_relative_spread * mean});
  return mean - deviation * boost::math::quantile(boost::math::normal(), false_novelty);
}

NoveltyTest::Fit NoveltyTest::fit_at(const Hull& hull, const RegionProfiles& regions,
                                     std::vector<float> shift) const {
  // A domain's profile is the mean of at most about this many of its cells.
  constexpr double kMostAveraged = 5000;
  // Without it, the shift would end up fitting one region exactly.
  constexpr double kLeastSquare = 0.09;
  Fit fit{.shift = std::move(shift), .mixes = regions.means};
  subtract_shift(fit.mixes, fit.shift);
  std::vector<float> squares;
  for (std::size_t r = 0; r < regions.cells.size(); ++r) {
    const auto mix = fit.mixes.row(r);
    const auto& [weights, residual] = fit.projections.emplace_back(hull.project(mix));
    std::ranges::transform(mix, residual, mix.begin(), std::minus());
    double errors = 1;
    for (std::size_t d = 0; d < cells_.size(); ++d) {
      errors += weights[d] * weights[d] * regions.cells[r] / std::min(cells_[d], kMostAveraged);
    }
    squares.push_back(static_cast<float>(squared_length(residual)));
    fit.excess.push_back(
        std::max(0.0, squares[r] - errors * squared_length(regions.errors.row(r))));
    const double tolerance = std::hypot(
        1.0, kExtension.tolerance_slope * std::sqrt(double{squared_distance(mix, center_)}));
    fit.distances.push_back(std::sqrt(fit.excess[r]) / tolerance);
  }
  const double typical = median(squares);
  for (std::size_t r = 0; r < squares.size(); ++r) {
    const double square = squares[r] + kLeastSquare;
    fit.weights.push_back(regions.cells[r] / std::pow(square, 1.5) / (square + typical));
  }
  const double total = sum_of(fit.weights);
  for (double& weight : fit.weights) weight /= total;
  return fit;
}

void NoveltyTest::allow_for_variants(Fit& fit, const RegionProfiles& regions) const {
  Matrix<float> profiles = regions.means;
  subtract_shift(profiles, fit.shift);
  for (std::size_t r = 0; r < profiles.rows(); ++r) {
    double least = INFINITY;
    for (const Hull& hull : variants_) {
      least = std::min(least, squared_length(hull.project(profiles.row(r)).residual));
    }
    least = std::max(0.0, least - squared_length(regions.errors.row(r)));
    if (least < fit.excess[r]) fit.distances[r] *= std::sqrt(least / fit.excess[r]);
  }
}

/// Iteratively reweighted least squares for the shift.
NoveltyTest::Fit NoveltyTest::fit_robustly(const RegionProfiles& regions,
                                           std::vector<float> shift) const {
  constexpr int kRounds = 6;
  Fit fit = fit_at(hull_, regions, std::move(shift));
  for (int round = 0; round < kRounds; ++round) {
    for (std::size_t r = 0; r < fit.weights.size(); ++r) {
      for (std::size_t j = 0; j < fit.shift.size(); ++j) {
        fit.shift[j] += static_cast<float>(fit.weights[r]) * fit.projections[r].residual[j];
      }
    }
    fit = fit_at(hull_, regions, fit.shift);
  }
  return fit;
}

/// Any one region can be shifted onto any one domain. A second, unlike region confirms the shift.
bool NoveltyTest::is_confirmed(const Fit& fit, const RegionProfiles& regions) const {
  constexpr double kLeastShare = 0.02;
  const double typical =
      std::inner_product(fit.distances.begin(), fit.distances.end(), fit.weights.begin(), 0.0);
  const double limit =
      critical_distance(std::max(null_mean_, typical), ExtensionOptions().false_novelty);
  auto matched = first_indices(regions.cells.size());
  std::erase_if(matched, [&](Index r) {
    return regions.cells[r] < kLeastShare * sum_of(regions.cells) || fit.distances[r] > limit;
  });
  return std::ranges::any_of(matched, [&](Index a) {
    return std::ranges::any_of(matched, [&](Index b) {
      return std::sqrt(squared_distance(fit.mixes.row(a), fit.mixes.row(b))) >
             kExtension.plausible_shift;
    });
  });
}

bool NoveltyTest::is_plausible(std::span<const float> whitened_shift) const {
  const Matrix<float> shift = whitening_.undo(as_row(whitened_shift));
  const double of_gain =
      gain_.empty() ? 0 : std::pow(dot(shift.flat(), gain_), 2) / squared_length(gain_);
  return squared_length(shift.flat()) - of_gain <= longest_shift_ * longest_shift_;
}

/// Of the shifts that are small or confirmed, the one that explains most. Novel regions can drag a
/// single estimate anywhere, so the largest regions each give a start too.
std::optional<NoveltyTest::Fit> NoveltyTest::best_fit(const RegionProfiles& regions,
                                                      std::vector<float> first_shift) const {
  constexpr std::size_t kStartingRegions = 6;
  constexpr double kShiftCost = 0.1;
  std::vector<std::vector<float>> starts{std::vector<float>(first_shift.size())};
  starts.push_back(as_vector(whitening_.apply(as_row(first_shift))));
  for (std::size_t r = 0; r < std::min(kStartingRegions, regions.cells.size()); ++r) {
    starts.push_back(hull_.project(regions.means.row(r)).residual);
  }
  std::optional<Fit> best;
  double least_cost = INFINITY;
  for (auto& start : starts) {
    Fit fit = fit_robustly(regions, std::move(start));
    if (!is_plausible(fit.shift) && !is_confirmed(fit, regions)) continue;
    // Cauchy's loss. The roots of the sizes keep one large novel domain from outvoting the rest.
    double loss = 0;
    double total = 0;
    for (std::size_t r = 0; r < regions.cells.size(); ++r) {
      loss += std::sqrt(regions.cells[r]) * std::log(fit.excess[r] + 0.1) / 2;
      total += std::sqrt(regions.cells[r]);
    }
    const double cost = loss / total + kShiftCost * std::sqrt(squared_length(fit.shift));
    if (cost >= least_cost) continue;
    least_cost = cost;
    best = std::move(fit);
  }
  return best;
}

NovelRegions NoveltyTest::run(RegionProfiles regions, std::vector<float> first_shift,
                              const ExtensionOptions& options) const {
  regions = whitened(std::move(regions), whitening_);
  std::optional<Fit> shifted;
  if (!first_shift.empty()) shifted = best_fit(regions, std::move(first_shift));
  Fit fit = shifted ? *shifted : fit_at(hull_, regions, std::vector<float>(profiles_.cols()));
  const bool is_varied = is_confirmed(fit, regions);
  // A sample may fit badly throughout. Its best third shows that, even if most of it is novel.
  const double misfit = is_varied ? weighted_quantile(fit.distances, regions.cells, 1.0 / 3) : 0;
  const double of_shift = kExtension.misfit_per_shift * std::sqrt(squared_length(fit.shift));
  const double limit =
      options.novelty_threshold *
      critical_distance(std::max({null_mean_, misfit, of_shift}), options.false_novelty);
  allow_for_variants(fit, regions);

  // The most significant region becomes a further corner of the hull, until the rest are explained.
  // So the rim of a novel domain is a mix, and no domain of its own.
  LabeledRows corners{hull_.corners(), first_indices(cells_.size())};
  const auto all = first_indices(regions.cells.size());
  for (std::size_t added = 0; added < all.size(); ++added) {
    const Index worst = std::ranges::max(all, {}, [&](Index r) {
      return fit.distances[r] > limit ? fit.distances[r] * std::sqrt(regions.cells[r]) : 0;
    });
    if (fit.distances[worst] <= limit) break;
    Matrix<float> corner = as_row(regions.means.row(worst));
    subtract_shift(corner, fit.shift);
    append(corners, corner, kUnassigned);
    fit = fit_at(Hull(corners.rows), regions, fit.shift);
    allow_for_variants(fit, regions);
  }
  NovelRegions novel{{}, as_vector(whitening_.undo(as_row(fit.shift))), is_varied && shifted};
  for (const auto& [weights, residual] : fit.projections) {
    const auto on_novel = std::span(weights).subspan(cells_.size());
    const auto heaviest = static_cast<Index>(std::ranges::max_element(on_novel) - on_novel.begin());
    novel.groups.push_back(sum_of(on_novel) > 0.5 ? heaviest : kUnassigned);
  }
  number_by_size(novel.groups);
  return novel;
}

std::vector<Index> group_by_direction(const Matrix<float>& residuals,
                                      std::span<const double> cells) {
  auto order = first_indices(cells.size());
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return cells[a] > cells[b]; });
  std::vector<Index> groups(cells.size());
  std::vector<std::vector<float>> sums;
  std::vector<double> sizes;
  for (const Index item : order) {
    const auto residual = residuals.row(item);
    std::size_t best = sums.size();
    double closest = kExtension.same_domain_cosine;
    for (std::size_t group = 0; group < sums.size(); ++group) {
      const double cosine = dot(residual, sums[group]) /
                            std::sqrt(squared_length(residual) * squared_length(sums[group]));
      if (cosine > closest) std::tie(best, closest) = std::pair(group, cosine);
    }
    if (best == sums.size()) {
      sums.emplace_back(residual.size());
      sizes.push_back(0);
    }
    for (std::size_t j = 0; j < residual.size(); ++j)
      sums[best][j] += static_cast<float>(cells[item]) * residual[j];
    sizes[best] += cells[item];
    groups[item] = static_cast<Index>(best);
  }
  auto by_size = first_indices(sizes.size());
  std::stable_sort(by_size.begin(), by_size.end(),
                   [&](Index a, Index b) { return sizes[a] > sizes[b]; });
  for (Index& group : groups) {
    group = static_cast<Index>(std::find(by_size.begin(), by_size.end(), group) - by_size.begin());
  }
  return groups;
}

}  // namespace parcella
