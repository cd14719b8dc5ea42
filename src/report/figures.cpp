#include "parcella/report/figures.hpp"

#include <cmath>
#include <numeric>
#include <ranges>
#include <set>
#include <unordered_map>

#include "analysis/bounds.hpp"
#include "analysis/draw.hpp"
#include "analysis/tidy.hpp"
#include "parcella/analysis/markers.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/genes.hpp"
#include "parcella/features/value_kind.hpp"

namespace parcella {
namespace {

constexpr std::size_t kHeatMapColumns = 48;
constexpr std::size_t kBestPerDomain = 10;

/// In proportion to the domains' sizes, but with a floor for the small ones.
std::vector<Index> cells_for_markers(const Values& values, const Categorical& domains) {
  constexpr std::size_t kMostValues = 4'000'000;
  constexpr std::size_t kLeastPerDomain = 200;
  const std::size_t width = values.data.size() / values.rows + 1;
  const double share = std::clamp<std::size_t>(kMostValues / width, 10'000, 50'000) /
                       static_cast<double>(values.rows);
  auto quotas = count_labels(domains.codes);
  for (std::size_t& quota : quotas) {
    quota = std::min(quota, std::max(kLeastPerDomain, static_cast<std::size_t>(share * quota)));
  }
  return draw_by_group(domains.codes, quotas);
}

/// All, unless a row for every domain and feature would take too much memory: then the strongest.
std::vector<Index> features_to_test(const Values& values, std::size_t domains) {
  constexpr std::size_t kMostTests = 1'000'000;
  auto features = first_indices(values.cols);
  if (values.cols * domains <= kMostTests) return features;
  const auto sums = sum_rows(gaps_as_means(values), {first_indices(values.rows)});
  std::stable_sort(features.begin(), features.end(),
                   [&](Index a, Index b) { return sums(0, a) > sums(0, b); });
  features.resize(kMostTests / domains + 1);
  return features;
}

std::vector<Index> columns_of(const MarkerProfile& profile, const Matrix<double>& means) {
  if (profile.names.size() > kHeatMapColumns) {
    const std::size_t each = std::clamp<std::size_t>(kHeatMapColumns / means.rows(), 1, 5);
    std::vector<Index> columns;
    for (const auto& best : profile.best) {
      for (const Index feature : std::span(best).first(std::min(each, best.size()))) {
        if (std::count(columns.begin(), columns.end(), feature) == 0) columns.push_back(feature);
      }
    }
    return columns;
  }
  // A panel is ordered by the domain in which each feature peaks, which makes a diagonal.
  std::vector<std::pair<Index, double>> peaks(means.cols(), {0, HUGE_VAL});
  for (std::size_t domain = 0; domain < means.rows(); ++domain) {
    for (std::size_t j = 0; j < means.cols(); ++j) {
      if (-means(domain, j) < peaks[j].second) peaks[j] = {domain, -means(domain, j)};
    }
  }
  auto columns = first_indices(means.cols());
  std::stable_sort(columns.begin(), columns.end(),
                   [&](Index a, Index b) { return peaks[a] < peaks[b]; });
  return columns;
}

/// A subsample finds the best markers, but often swaps those that are about as good.
void rank_on_all_cells(MarkerProfile& profile, const Dataset& dataset, const Categorical& domains,
                       ValueKind kind) {
  constexpr std::size_t kCandidatesPerDomain = 6;
  constexpr std::size_t kMostValues = 12'000'000;
  std::set<Index> distinct;
  for (const auto& best : profile.best)
    distinct.insert_range(std::span(best).first(std::min(best.size(), kCandidatesPerDomain)));
  if (distinct.empty() || distinct.size() * dataset.size() > kMostValues) return;
  const std::vector candidates(distinct.begin(), distinct.end());
  const Expression expression{
      Values::dense(feature_levels(dataset, kind, first_indices(dataset.size()), candidates)),
      take(profile.names, candidates)};
  take_best_markers(profile, find_markers(expression, domains), domains.levels);
}

}  // namespace

void take_best_markers(MarkerProfile& profile, const Table& markers,
                       const std::vector<std::string>& domains) {
  if (markers.rows() == 0) return;
  std::unordered_map<std::string_view, Index> positions;
  for (const auto& [position, name] : std::views::enumerate(profile.names))
    positions.emplace(name, position);
  const Categorical owners = to_categorical(markers.at("domain"));
  const Categorical features = to_categorical(markers.at("feature"));
  const auto scores = numbers_of(markers, "score");
  const auto p_values = numbers_of(markers, "p_adjusted");
  for (const auto& rows : rows_by_level(owners)) {
    const auto domain = std::ranges::find(domains, owners.text(rows[0]));
    if (domain == domains.end() || !positions.contains(features.text(rows[0]))) continue;
    auto& best = profile.best[domain - domains.begin()];
    best.clear();
    for (const Index row : std::span(rows).first(std::min(rows.size(), kBestPerDomain))) {
      const auto position = positions.find(features.text(row));
      if (scores[row] > 0 && p_values[row] < 0.05 && position != positions.end())
        best.push_back(position->second);
    }
  }
}

double cell_spacing(const Matrix<double>& coordinates) {
  constexpr int kRounds = 4;
  constexpr double kSpacingsPerBin = 2.5;
  constexpr double kMostBins = 4096;
  const auto [x, y, z] = bounds_of(coordinates);
  const double longest = std::max(x.length(), y.length());
  if (!std::isnormal(longest * longest)) return 1;
  const auto cells = static_cast<double>(coordinates.rows());
  // The bins that hold a cell cover the tissue, and do so more tightly with each round.
  double spacing = longest / std::sqrt(cells);
  for (int round = 0; round < kRounds; ++round) {
    const double bin = std::max(kSpacingsPerBin * spacing, longest / kMostBins);
    const auto place = [&](double offset) { return static_cast<std::size_t>(offset / bin); };
    const std::size_t columns = place(x.length()) + 1;
    std::vector<char> is_filled(columns * (place(y.length()) + 1));
    for (std::size_t cell = 0; cell < coordinates.rows(); ++cell) {
      const auto at = coordinates.row(cell);
      is_filled[place(at[1] - y.low) * columns + place(at[0] - x.low)] = 1;
    }
    const double area = std::count(is_filled.begin(), is_filled.end(), 1) * bin * bin;
    const double box = (x.length() + spacing) * (y.length() + spacing);
    spacing = std::sqrt(std::min(area, box) / cells);
  }
  return spacing;
}

MarkerProfile profile_markers(const Dataset& dataset, const Categorical& domains, ValueKind kind,
                              const std::vector<std::string>& named) {
  const FeatureNames names{dataset.feature_names, dataset.feature_aliases};
  MarkerProfile profile{names.shown(), find_features(names, named)};
  const std::size_t count = domains.levels.size();
  profile.best.resize(count);
  const auto cells = cells_for_markers(dataset.values, domains);
  profile.cells = cells.size();
  Matrix<double> means(count, profile.names.size(), kNoValue);

  if (!cells.empty() && !profile.names.empty()) {
    Expression expression =
        make_expression({.values = take_rows(dataset.values, cells), .log_base = dataset.log_base},
                        resolve_kind(dataset, kind));
    const auto tested =
        named.empty() ? features_to_test(expression.values, count) : profile.features;
    if (!named.empty() || tested.size() < profile.names.size()) {
      expression.values = take_columns(expression.values, tested);
    }
    expression.names = take(profile.names, tested);
    const Table markers = find_markers(expression, take(domains, cells));
    const auto& owners = std::get<Categorical>(markers.at("domain")).codes;
    const auto features = take(tested, std::get<Categorical>(markers.at("feature")).codes);
    const auto mean_z = numbers_of(markers, "mean_z");
    for (std::size_t row = 0; row < owners.size(); ++row)
      means(owners[row], features[row]) = mean_z[row];
    take_best_markers(profile, markers, domains.levels);
    const auto unassigned = std::ranges::count(domains.codes, kUnassigned);
    if (named.empty() && cells.size() + unassigned < domains.size())
      rank_on_all_cells(profile, dataset, domains, kind);
    if (named.empty()) profile.features = columns_of(profile, means);
  }
  profile.means = Matrix<double>(count, profile.features.size());
  for (std::size_t domain = 0; domain < count; ++domain) {
    for (std::size_t j = 0; j < profile.features.size(); ++j) {
      profile.means(domain, j) = means(domain, profile.features[j]);
    }
  }
  return profile;
}

Matrix<float> feature_levels(const Dataset& dataset, ValueKind kind, std::span<const Index> cells,
                             std::span<const Index> features) {
  std::vector<float> scales;
  if (resolve_kind(dataset, kind) == ValueKind::counts) {
    const auto totals = cell_totals(dataset.values, cells, first_indices(dataset.values.cols));
    scales = size_scales(totals, median_total(totals));
  }
  return NormalizedRows(dataset.values, cells, features, std::move(scales)).dense(0, cells.size());
}

ColorRange color_range(FloatView column) {
  constexpr std::size_t kMostValues = 20'000;
  std::vector<float> drawn;
  for (std::size_t row = 0; row < column.rows; row += 1 + column.rows / kMostValues) {
    if (std::isfinite(column(row, 0))) drawn.push_back(column(row, 0));
  }
  if (drawn.empty()) return {};
  ColorRange range{quantile(drawn, 0.01), quantile(drawn, 0.99)};
  if (range.high > range.low) return range;
  for (std::size_t row = 0; row < column.rows; ++row) {
    range = {std::fmin(range.low, column(row, 0)), std::fmax(range.high, column(row, 0))};
  }
  if (range.high <= range.low) range.high = range.low + std::max(1.0, std::abs(range.low));
  return range;
}

}  // namespace parcella
