#include "parcella/analysis/profiles.hpp"

#include <fmt/format.h>

#include <cmath>
#include <ranges>

#include "analysis/symbols.hpp"
#include "analysis/tidy.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/features/value_kind.hpp"

namespace parcella {
namespace {

constexpr const char* kAllCells = "all cells";
/// A bin with fewer is too noisy to shape a gradient or to be a peak.
constexpr std::size_t kLeastCells = 10;

/// The cells of each zone (a band or a bin) of one sample.
using Zones = std::vector<std::vector<Index>>;

std::vector<Zones> zones_by_sample(const Categorical& samples, std::span<const Index> zones,
                                   std::size_t count) {
  std::vector<Zones> found(samples.levels.size(), Zones(count));
  for (Index cell = 0; cell < std::ssize(zones); ++cell) {
    if (zones[cell] >= 0) found[samples.codes[cell]][zones[cell]].push_back(cell);
  }
  return found;
}

std::vector<Zones> bands_by_sample(const Dataset& dataset, const Axis& axis) {
  return zones_by_sample(dataset.samples, axis.bands.codes, axis.bands.levels.size());
}

struct Bins {
  Bins(const Dataset& dataset, const Axis& axis, std::array<int, 2> range) {
    const auto [first, end] = range;
    for (int bin = first; bin < end; ++bin) {
      // Through its digits, so that a table has 0.15 and not 0.15000000000000002.
      centers.push_back(std::stod(fmt::format("{:.12g}", (bin + 0.5) * axis.step)));
    }
    std::vector<Index> codes;
    codes.reserve(axis.positions.size());
    for (const double position : axis.positions) {
      const double bin = std::floor(position / axis.step);
      codes.push_back(bin >= first && bin < end ? static_cast<Index>(bin) - first : kUnassigned);
    }
    samples = zones_by_sample(dataset.samples, codes, centers.size());
  }

  std::vector<double> centers;
  std::vector<Zones> samples;
};

double sum_over(const std::vector<double>& values, std::span<const Index> cells) {
  double sum = 0;
  for (const Index cell : cells) sum += values[cell];
  return sum;
}

/// The cells' area or volume in mm² or mm³, where the unit is known.
double space_of(const Dataset& dataset, const Axis& axis, std::size_t sample,
                std::span<const Index> cells) {
  const double per_mm = !dataset.um_per_unit ? 1 : axis.is_volume[sample] ? 1e9 : 1e6;
  return sum_over(axis.sizes, cells) / per_mm;
}

Names counted_names(const Categorical& types) {
  Names names = types.levels;
  names.insert(names.begin(), kAllCells);
  return names;
}

/// In the order of `counted_names`.
std::vector<double> count_types(const Categorical& types, std::span<const Index> cells) {
  std::vector<double> counts(1 + types.levels.size());
  counts[0] = static_cast<double>(cells.size());
  if (types.levels.empty()) return counts;
  for (const Index cell : cells) {
    if (types.codes[cell] >= 0) ++counts[1 + types.codes[cell]];
  }
  return counts;
}

/// `labels` has a row for each zone, and one column.
Table tabulate(const Dataset& dataset, const Axis& axis, const std::vector<Zones>& samples,
               const Table& labels, const Categorical& types, const Values& values,
               const Names& features) {
  enum Measure : std::uint8_t { kDensity, kPercent, kMean };
  Names names = counted_names(types);
  const std::size_t first_feature = names.size();
  names.append_range(features);
  const Categorical name_codes = to_categorical(names);  // A type may share a feature's name.

  TidyRows<Code, Code, Count, double, double, Code, Code, Code, double> rows(
      {"sample", "domain", "n_cells", "area", "volume", "length_unit", "measure", "name", "value"});
  std::vector<Index> zone_of_row;
  for (std::size_t sample = 0; sample < samples.size(); ++sample) {
    const auto sums = features.empty() ? Matrix<double>() : sum_rows(values, samples[sample]);
    for (const auto [zone, cells] : std::views::enumerate(samples[sample])) {
      if (cells.empty()) continue;
      const double size = sum_over(axis.sizes, cells);
      const bool is_volume = axis.is_volume[sample];
      const auto add = [&](Measure measure, std::size_t name, double value) {
        rows.add(sample, 0, cells.size(), is_volume ? kNoValue : size, is_volume ? size : kNoValue,
                 0, measure, name_codes.codes[name], value);
        zone_of_row.push_back(zone);
      };
      const auto counts = count_types(types, cells);
      const double space = space_of(dataset, axis, sample, cells);
      const double typed = std::ranges::fold_left(counts | std::views::drop(1), 0.0, std::plus());
      for (std::size_t i = 0; i < counts.size(); ++i) add(kDensity, i, ratio(counts[i], space));
      for (std::size_t i = 1; i < counts.size(); ++i)
        add(kPercent, i, 100 * ratio(counts[i], typed));
      for (std::size_t i = 0; i < features.size(); ++i)
        add(kMean, first_feature + i, sums(zone, i) / cells.size());
    }
  }
  Table table;
  for (const auto& [name, column] : rows.finish({dataset.samples.levels,
                                                 {axis.domain},
                                                 {length_unit(dataset.um_per_unit)},
                                                 {"density", "percent", "mean"},
                                                 name_codes.levels})) {
    table.set(name, column);
    if (name == "domain")
      table.set(labels.names()[0], take_rows(labels, zone_of_row).begin()->second);
  }
  return table;
}

/// Each bin's mean position less that of all their cells; 0 for an empty bin.
std::vector<double> centered_positions(const Axis& axis, const Zones& bins) {
  std::vector<double> positions;
  double total = 0;
  double count = 0;
  for (const auto& cells : bins) {
    total += positions.emplace_back(sum_over(axis.positions, cells));
    count += cells.size();
  }
  for (const auto [position, cells] : std::views::zip(positions, bins)) {
    position = cells.empty() ? 0 : (position / cells.size() - total / count) / axis.slope_unit;
  }
  return positions;
}

std::vector<double> sum_squares(const Values& values, std::span<const Index> cells) {
  return parallel_sum(
      cells.size(), values.cols, [&](std::size_t begin, std::size_t end, double* sums) {
        for (const Index cell : cells.subspan(begin, end - begin)) {
          values.for_each_nonzero(
              cell, [&](Index feature, double value) { sums[feature] += value * value; });
        }
      });
}

/// A feature's sums of squares and products about each sample's means.
struct Variation {
  double total = 0;
  double between_bins = 0;
  double with_position = 0;

  double explained() const { return total > 0 ? between_bins / total : 0; }
};

Table changing_features(const Axis& axis, const Bins& bins, const Expression& expression) {
  const Values values = gaps_as_means(expression.values);
  std::vector<Variation> variations(values.cols);
  double of_position = 0;
  Matrix<double> excess(bins.centers.size(), values.cols);  // Over the samples' means.
  std::vector<std::size_t> sizes(bins.centers.size());
  for (const Zones& sample : bins.samples) {
    const auto all = sample | std::views::join | std::ranges::to<std::vector>();
    if (all.empty()) continue;
    const auto sums = sum_rows(values, sample);
    const auto squares = sum_squares(values, all);
    const auto positions = centered_positions(axis, sample);
    for (std::size_t bin = 0; bin < sample.size(); ++bin) {
      sizes[bin] += sample[bin].size();
      of_position += sample[bin].size() * positions[bin] * positions[bin];
    }
    for (const auto [feature, variation] : std::views::enumerate(variations)) {
      double mean = 0;
      for (std::size_t bin = 0; bin < sample.size(); ++bin) mean += sums(bin, feature) / all.size();
      const double total = squares[feature] - all.size() * mean * mean;
      if (total <= 1e-10 * squares[feature]) continue;  // Constant, but for rounding.
      variation.total += total;
      for (std::size_t bin = 0; bin < sample.size(); ++bin) {
        if (sample[bin].empty()) continue;
        const double above = sums(bin, feature) - sample[bin].size() * mean;
        excess(bin, feature) += above;
        variation.between_bins += above * above / sample[bin].size();
        variation.with_position += above * positions[bin];
      }
    }
  }
  auto order = first_indices(values.cols);
  std::ranges::stable_sort(order, std::greater(),
                           [&](Index at) { return variations[at].explained(); });
  const std::size_t largest = std::ranges::max(sizes);
  auto candidates = first_indices(sizes.size());
  std::erase_if(candidates,
                [&](Index bin) { return sizes[bin] < std::max(kLeastCells, largest / 20); });
  TidyRows<Code, Code, Count, double, double, double, double> rows(
      {"domain", "feature", "rank", "variance_explained", "correlation", "slope", "peak"});
  for (const auto [rank, feature] : std::views::enumerate(order)) {
    const Variation& variation = variations[feature];
    const auto peak = std::ranges::max_element(
        candidates, {}, [&](Index bin) { return excess(bin, feature) / sizes[bin]; });
    rows.add(0, feature, rank + 1, ratio(variation.between_bins, variation.total),
             ratio(variation.with_position, std::sqrt(variation.total * of_position)),
             ratio(variation.with_position, of_position),
             peak != candidates.end() && variation.total > 0 ? bins.centers[*peak] : kNoValue);
  }
  return with_symbols(rows.finish({{axis.domain}, expression.names}),
                      {expression.names, expression.aliases});
}

std::vector<Index> features_to_profile(const Expression& expression, const Names& named,
                                       const Table& ranking) {
  constexpr std::size_t kWidestPanel = 100;
  constexpr std::size_t kMostChanging = 50;
  const Names& names = expression.names;
  if (!named.empty()) return find_features({names, expression.aliases}, named);
  if (names.size() <= kWidestPanel) return first_indices(names.size());
  const auto& ranked = std::get<Categorical>(ranking.at("feature")).codes;
  return {ranked.begin(), ranked.begin() + kMostChanging};
}

/// A row for each zone of a sample.
using Rows = std::vector<ZoneSums::Row>;
using MakeRows = std::function<Rows(std::size_t sample, const Zones& zones)>;

/// The least-squares slope of the bins' measures, each weighing as its cells.
ZoneSums::Row gradient_of(const Rows& bins, const std::vector<double>& positions) {
  ZoneSums::Row gradient{.zone = "gradient", .parts = std::vector<double>(bins[0].parts.size())};
  for (const auto [bin, position] : std::views::zip(bins, positions)) {
    if (bin.whole <= 0) continue;
    gradient.cells += bin.cells;
    gradient.whole += bin.cells * position * position;
    for (const auto [sum, part] : std::views::zip(gradient.parts, bin.parts)) {
      const double level = part / bin.whole;
      sum += bin.cells * position * (bin.is_logged ? std::log2(1 + level) : level);
    }
  }
  return gradient;
}

Rows sum_zones(const Dataset& dataset, const Axis& axis, const MakeRows& make_rows) {
  const auto bands = bands_by_sample(dataset, axis);
  Bins bins(dataset, axis, axis.gradient_bins);
  Rows all;
  for (std::size_t sample = 0; sample < bands.size(); ++sample) {
    Rows own = make_rows(sample, bands[sample]);
    for (const auto [row, band] : std::views::zip(own, axis.bands.levels)) row.zone = "in " + band;
    Zones& filled = bins.samples[sample];
    std::erase_if(filled, [](const auto& cells) { return cells.size() < kLeastCells; });
    if (filled.size() >= 2)
      own.push_back(gradient_of(make_rows(sample, filled), centered_positions(axis, filled)));
    for (ZoneSums::Row& row : own) {
      row.sample = dataset.samples.levels[sample];
      if (row.cells > 0) all.push_back(std::move(row));
    }
  }
  return all;
}

}  // namespace

Profiles profile_axis(const Dataset& dataset, const Axis& axis, const Categorical& cell_types,
                      const Expression& expression, const Names& named) {
  const Bins bins(dataset, axis, axis.bins);
  Table bands;
  bands.set("band", Categorical{first_indices(axis.bands.levels.size()), axis.bands.levels});
  Table centers;
  centers.set(axis.position, bins.centers);
  const Names& names = expression.names;
  Profiles found;
  if (!names.empty()) found.features = changing_features(axis, bins, expression);
  const auto shown = features_to_profile(expression, named, found.features);
  const bool shows_all = shown == first_indices(names.size());
  found.bands = tabulate(dataset, axis, bands_by_sample(dataset, axis), bands, cell_types,
                         expression.values, names);
  found.profile = tabulate(dataset, axis, bins.samples, centers, cell_types,
                           shows_all ? expression.values : take_columns(expression.values, shown),
                           take(names, shown));
  return found;
}

std::vector<ZoneSums> summarize_axis(const Dataset& dataset, const Axis& axis,
                                     const Categorical& cell_types, ValueKind kind) {
  const auto densities = [&](std::size_t sample, const Zones& zones) {
    Rows rows;
    for (const auto& cells : zones) {
      rows.push_back({.cells = cells.size(),
                      .whole = space_of(dataset, axis, sample, cells),
                      .parts = count_types(cell_types, cells)});
    }
    return rows;
  };
  std::vector<ZoneSums> found = {{axis.name, axis.domain, false, counted_names(cell_types),
                                  sum_zones(dataset, axis, densities)}};
  kind = resolve_kind(dataset, kind);
  if (kind == ValueKind::embedding) return found;
  const bool are_counts = kind == ValueKind::counts;
  const auto levels = [&](std::size_t /*sample*/, const Zones& zones) {
    const auto sums = sum_rows(dataset.values, zones);
    Rows rows;
    for (std::size_t zone = 0; zone < zones.size(); ++zone) {
      const auto parts = sums.row(zone);
      double millions = 0;
      for (const double part : parts) millions += std::isnan(part) ? 0 : part / 1e6;
      rows.push_back({.cells = zones[zone].size(),
                      .whole = are_counts ? millions : static_cast<double>(zones[zone].size()),
                      .is_logged = are_counts,
                      .parts = {parts.begin(), parts.end()}});
    }
    return rows;
  };
  found.push_back(
      {axis.name, axis.domain, true, dataset.feature_names, sum_zones(dataset, axis, levels)});
  return found;
}

}  // namespace parcella
