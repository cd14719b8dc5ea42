#include "extension/novelty.hpp"

#include <cmath>
#include <numeric>
#include <tuple>

#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/graph/neighbors.hpp"

namespace parcella {
namespace {

/// A novel region lies this many units from all that is known ...
constexpr double kLeastUnits = 0.55;
/// ... and this many times as far as the sample's ordinary regions do.
constexpr double kLeastOverOrdinary = 3;

double dot(std::span<const float> a, std::span<const float> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// The sample's regions seen through one shift.
struct View {
  std::vector<float> shift;
  Matrix<float> residuals;
  std::vector<double> distances;  ///< Less what sampling noise accounts for.
  std::vector<double> trust;      ///< Sums to 1, and is next to nothing for outlying regions.
  double ordinary = 0;            ///< The residual of a trusted region.
};

View look(const KnownProfiles& known, const Regions& regions, std::vector<float> shift) {
  const std::size_t count = regions.cells.size();
  View view{std::move(shift), regions.profiles};
  std::vector<float> squares;
  for (std::size_t r = 0; r < count; ++r) {
    const auto row = view.residuals.row(r);
    for (std::size_t j = 0; j < row.size(); ++j) row[j] -= view.shift[j];
    const auto residual = known.residual(row);
    std::copy(residual.begin(), residual.end(), row.begin());
    squares.push_back(static_cast<float>(squared_length(row) + 1e-9));
    view.distances.push_back(
        std::sqrt(std::max(0.0, squares[r] - regions.variance / regions.cells[r])));
  }
  const double typical = median(squares);
  for (std::size_t r = 0; r < count; ++r) {
    view.trust.push_back(regions.cells[r] / std::sqrt(squares[r]) / (squares[r] + typical));
  }
  const double total = std::accumulate(view.trust.begin(), view.trust.end(), 0.0);
  for (double& trust : view.trust) trust /= total;
  view.ordinary =
      std::sqrt(std::inner_product(squares.begin(), squares.end(), view.trust.begin(), 0.0));
  return view;
}

/// Moves the shift by the trusted regions' mean residual until it settles.
View settle(const KnownProfiles& known, const Regions& regions, std::vector<float> shift) {
  View view = look(known, regions, std::move(shift));
  for (int round = 0; round < 5; ++round) {
    for (std::size_t r = 0; r < view.trust.size(); ++r) {
      for (std::size_t j = 0; j < view.shift.size(); ++j) {
        view.shift[j] += static_cast<float>(view.trust[r]) * view.residuals(r, j);
      }
    }
    view = look(known, regions, view.shift);
  }
  return view;
}

/// Any one region can be shifted onto any one domain. Only a second domain confirms the shift.
bool matches_two_domains(const View& view, const Regions& regions, std::size_t domains,
                         double limit) {
  std::vector<double> matched(domains);
  for (std::size_t r = 0; r < regions.cells.size(); ++r) {
    if (view.distances[r] <= limit) matched[regions.nearest_domains[r]] += regions.cells[r];
  }
  const double least = 0.03 * std::accumulate(regions.cells.begin(), regions.cells.end(), 0.0);
  return std::count_if(matched.begin(), matched.end(),
                       [&](double cells) { return cells > least; }) > 1;
}

}  // namespace

double squared_length(std::span<const float> vector) {
  return dot(vector, vector);
}

std::size_t nearest_domain(const Matrix<float>& profiles, std::span<const float> profile) {
  return nearest_rows({1, profile.size(), {profile.begin(), profile.end()}}, profiles, 1)
      .indices(0, 0);
}

KnownProfiles::KnownProfiles(Matrix<float> profiles, const std::vector<Matrix<float>>& variants,
                             double fallback_unit)
    : profiles_(std::move(profiles)), mixes_(profiles_, 2), unit_(fallback_unit) {
  for (const auto& parts : variants) variants_.emplace_back(parts, 1.25F);
  if (profiles_.rows() > 1) {
    const auto nearest = feature_neighbors(profiles_, 1, kDefaultSeed).distances;
    unit_ = median({nearest.flat().begin(), nearest.flat().end()});
  }
}

double KnownProfiles::squared_distance_to_variants(std::span<const float> profile) const {
  double least = INFINITY;
  for (const Hull& hull : variants_)
    least = std::min(least, squared_length(hull.residual(profile)));
  return least;
}

Hull::Hull(Matrix<float> profiles, float exaggeration) : corners_(std::move(profiles)) {
  const auto center = column_means(corners_);
  for (std::size_t d = 0; d < corners_.rows(); ++d) {
    for (std::size_t j = 0; j < center.size(); ++j) {
      corners_(d, j) += (exaggeration - 1) * (corners_(d, j) - static_cast<float>(center[j]));
    }
  }
  gram_ = cross_product(corners_.view().transposed(), corners_.view().transposed());
}

std::vector<float> Hull::residual(std::span<const float> profile) const {
  // Least squares on the simplex: weight moves from the worst corner in use to the best one.
  const std::size_t count = corners_.rows();
  std::vector<double> weights(count);
  std::vector<double> slopes(count);
  weights[0] = 1;
  for (std::size_t d = 0; d < count; ++d) slopes[d] = gram_(d, 0) - dot(corners_.row(d), profile);
  for (std::size_t step = 0; step < 30 * count; ++step) {
    const std::size_t to = std::min_element(slopes.begin(), slopes.end()) - slopes.begin();
    std::size_t from = to;
    for (std::size_t d = 0; d < count; ++d) {
      if (weights[d] > 0 && slopes[d] > slopes[from]) from = d;
    }
    const double curvature = gram_(to, to) + gram_(from, from) - 2 * gram_(to, from);
    if (from == to || curvature <= 0) break;
    const double moved = std::min(weights[from], (slopes[from] - slopes[to]) / curvature);
    weights[from] -= moved;
    weights[to] += moved;
    for (std::size_t d = 0; d < count; ++d) slopes[d] += moved * (gram_(d, to) - gram_(d, from));
  }
  std::vector<float> left(profile.begin(), profile.end());
  for (std::size_t d = 0; d < count; ++d) {
    for (std::size_t j = 0; j < left.size(); ++j)
      left[j] -= static_cast<float>(weights[d]) * corners_(d, j);
  }
  return left;
}

Verdict judge_regions(const KnownProfiles& known, const Regions& regions,
                      std::vector<float> first_shift, double batch_spread, double threshold) {
  const double least = kLeastUnits * known.unit();
  View view = look(known, regions, std::vector<float>(regions.profiles.cols()));
  bool is_shifted = false;
  double ordinary = std::min(view.ordinary, least / 2);
  if (!first_shift.empty()) {
    View shifted = settle(known, regions, std::move(first_shift));
    const double match = std::max(least, 1.5 * shifted.ordinary);
    is_shifted =
        matches_two_domains(shifted, regions, known.profiles().rows(), match) ||
        std::sqrt(squared_length(shifted.shift)) <= std::max(known.unit(), 3 * batch_spread);
    if (is_shifted) {
      view = std::move(shifted);
      ordinary = view.ordinary;
    }
  }
  Verdict verdict{std::move(view.shift), is_shifted, {}, std::move(view.residuals)};
  const double limit = threshold * std::max(least, kLeastOverOrdinary * ordinary);
  Matrix<float> profiles = regions.profiles;
  subtract_rows(profiles, std::vector<Index>(profiles.rows(), 0),
                {1, profiles.cols(), std::vector(verdict.shift)});
  for (std::size_t r = 0; r < profiles.rows(); ++r) {
    verdict.is_novel.push_back(view.distances[r] > limit &&
                               known.squared_distance_to_variants(profiles.row(r)) -
                                       regions.variance / regions.cells[r] >
                                   limit * limit);
  }
  return verdict;
}

std::vector<Index> group_by_direction(const Matrix<float>& residuals,
                                      std::span<const double> cells) {
  constexpr double kLeastCosine = 0.6;
  auto order = first_indices(cells.size());
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return cells[a] > cells[b]; });
  std::vector<Index> groups(cells.size());
  std::vector<std::vector<float>> sums;
  std::vector<double> sizes;
  for (const Index item : order) {
    const auto residual = residuals.row(item);
    std::size_t best = sums.size();
    double closest = kLeastCosine;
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
