#include "methods/extension/novelty.hpp"

#include <cmath>
#include <numeric>
#include <optional>
#include <tuple>

#include "methods/extension/scales.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/graph/neighbors.hpp"

namespace parcella {
namespace {

/// A novel region lies this many units from all that is known ...
constexpr double kLeastUnits = 0.55;
/// ... and farther in a sample that fits the reference badly throughout: by this factor times what
/// its ordinary regions lie beyond a good fit, in units.
constexpr double kFactorOnMisfit = 4;
constexpr double kGoodFit = 0.2;
/// In units: a batch shift up to this is believed even where nothing confirms it.
constexpr double kPlausibleShift = 0.6;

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
  subtract_shift(view.residuals, view.shift);
  std::vector<float> squares;
  for (std::size_t r = 0; r < count; ++r) {
    const auto row = view.residuals.row(r);
    const auto residual = known.residual(row);
    std::copy(residual.begin(), residual.end(), row.begin());
    squares.push_back(static_cast<float>(squared_length(row) + 1e-9));
    view.distances.push_back(
        std::sqrt(std::max(0.0, squares[r] - regions.variance / regions.cells[r])));
  }
  const double typical = median(squares);
  for (std::size_t r = 0; r < count; ++r) {
    // Without the floor, the shift would end up fitting one region exactly.
    const double floored = squares[r] + std::pow(0.3 * known.unit(), 2);
    view.trust.push_back(regions.cells[r] / std::sqrt(floored) / (floored + typical) / floored);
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

/// Any one region can be shifted onto any one domain. A second, unlike region confirms the shift.
bool is_confirmed(const View& view, const Regions& regions, double unit) {
  const double least_cells =
      0.02 * std::accumulate(regions.cells.begin(), regions.cells.end(), 0.0);
  auto matched = first_indices(regions.cells.size());
  std::erase_if(matched, [&](Index r) {
    return regions.cells[r] < least_cells ||
           view.distances[r] > std::max(kLeastUnits * unit, 1.5 * view.ordinary);
  });
  for (const Index a : matched) {
    for (const Index b : matched) {
      if (squared_distance(regions.profiles.row(a), regions.profiles.row(b)) >
          std::pow(kPlausibleShift * unit, 2))
        return true;
    }
  }
  return false;
}

/// How far an ordinary region lies: the lower third of the cells, which holds even if most are
/// novel.
double ordinary_distance(const View& view, const Regions& regions) {
  std::vector<float> lengths;
  for (std::size_t r = 0; r < regions.cells.size(); ++r) {
    const auto length = static_cast<float>(std::sqrt(squared_length(view.residuals.row(r))));
    lengths.insert(lengths.end(), static_cast<std::size_t>(regions.cells[r]), length);
  }
  return quantile(std::move(lengths), 1.0 / 3);
}

/// Of the shifts that are small or confirmed, the one that explains most. Novel regions can drag a
/// single estimate anywhere, so the largest regions each propose one too.
std::optional<View> best_view(const KnownProfiles& known, const Regions& regions,
                              std::vector<float> first_shift, double batch_spread) {
  constexpr std::size_t kProposers = 6;
  std::vector<std::vector<float>> starts{std::vector<float>(first_shift.size())};
  starts.push_back(std::move(first_shift));
  for (std::size_t r = 0; r < std::min(kProposers, regions.cells.size()); ++r) {
    starts.push_back(known.residual(regions.profiles.row(r)));
  }
  const double cap = kLeastUnits * known.unit();
  const double cells = std::accumulate(regions.cells.begin(), regions.cells.end(), 0.0);
  std::optional<View> best;
  double least_cost = INFINITY;
  for (auto& start : starts) {
    View view = settle(known, regions, std::move(start));
    const double free = regions.gain.empty() ? 0
                                             : std::pow(dot(view.shift, regions.gain), 2) /
                                                   squared_length(regions.gain);
    const double length = std::sqrt(std::max(0.0, squared_length(view.shift) - free));
    if (length > std::max(kPlausibleShift * known.unit(), 3 * batch_spread) &&
        !is_confirmed(view, regions, known.unit()))
      continue;
    double cost = 0.1 * length;
    for (std::size_t r = 0; r < regions.cells.size(); ++r) {
      cost += regions.cells[r] / cells * std::min(view.distances[r], cap);
    }
    if (cost >= least_cost) continue;
    least_cost = cost;
    best = std::move(view);
  }
  return best;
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
  std::optional<View> shifted;
  if (!first_shift.empty())
    shifted = best_view(known, regions, std::move(first_shift), batch_spread);
  View view =
      shifted ? *shifted : look(known, regions, std::vector<float>(regions.profiles.cols()));
  const bool is_varied = is_confirmed(view, regions, known.unit());
  const double ordinary = is_varied ? ordinary_distance(view, regions) : 0;
  const double misfit = std::max(0.0, ordinary / known.unit() - kGoodFit);
  const double limit = threshold * known.unit() * (kLeastUnits + kFactorOnMisfit * misfit);
  Verdict verdict{std::move(view.shift), is_varied && shifted, {}, std::move(view.residuals)};
  Matrix<float> profiles = regions.profiles;
  subtract_shift(profiles, verdict.shift);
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
