#include "report/tables.hpp"

#include <cmath>
#include <numeric>
#include <unordered_map>

#include "analysis/tidy.hpp"

namespace parcella {
namespace {

/// Each row's position in `names`, to which the column's other levels are added.
std::vector<Index> positions_in(std::vector<std::string>& names, const Column& column) {
  std::unordered_map<std::string, Index> known;
  for (const std::string& name : names) known.emplace(name, known.size());
  auto [codes, levels] = to_categorical(column);
  std::vector<Index> positions;
  for (const std::string& level : levels) {
    const auto [entry, is_new] = known.emplace(level, names.size());
    if (is_new) names.push_back(level);
    positions.push_back(entry->second);
  }
  for (Index& code : codes) code = code < 0 ? code : positions[code];
  return std::move(codes);
}

/// Per row, a text that is the same for the tests and the points of one measure.
std::vector<std::string> measure_keys(const Table& table) {
  std::vector<std::string> keys(table.rows());
  for (const char* name : {"by", "family", "domain", "measure"}) {
    const Categorical column = to_categorical(table.at(name));
    for (std::size_t row = 0; row < keys.size(); ++row) (keys[row] += column.text(row)) += '\0';
  }
  return keys;
}

}  // namespace

std::size_t Census::domains_present() const {
  std::vector<bool> is_present(counts.cols());
  for (std::size_t sample = 0; sample < counts.rows(); ++sample) {
    for (std::size_t code = 1; code < counts.cols(); ++code) {
      if (counts(sample, code) > 0) is_present[code] = true;
    }
  }
  return std::count(is_present.begin(), is_present.end(), true);
}

Census take_census(const Dataset& dataset, const Categorical& domains,
                   const ReportContent& content) {
  Census census{dataset.samples.levels, domains.levels};
  const auto tally = [&](const auto& samples, const auto& labels, const auto& weight_of) {
    census.counts = Matrix<std::size_t>(census.samples.size(), census.domains.size() + 1);
    for (std::size_t row = 0; row < samples.size(); ++row) {
      if (samples[row] < 0) continue;
      census.counts(samples[row], labels[row] + 1) += weight_of(row);
      if (labels[row] >= 0) census.assigned += weight_of(row);
    }
  };
  if (const Table& given = content.composition; given.empty()) {
    tally(dataset.samples.codes, domains.codes, [](std::size_t /*row*/) { return 1; });
  } else {
    const auto cells = numbers_of(given, given.find("n_cells") ? "n_cells" : "cells");
    tally(positions_in(census.samples, given.at("sample")),
          positions_in(census.domains, given.at("domain")),
          [&](std::size_t row) { return static_cast<std::size_t>(std::fmax(cells[row], 0)); });
  }
  const auto counts = census.counts.flat();
  census.cells = std::max(content.n_cells.value_or(0), std::reduce(counts.begin(), counts.end()));
  return census;
}

Comparison shorten(const Comparison& comparison) {
  constexpr std::size_t kMostPerFamily = 300;
  constexpr std::size_t kMostPoints = 60'000;
  const auto& [tests, values] = comparison;
  if (tests.rows() == 0) return {};
  auto p_values = numbers_of(tests, "p_value");
  for (double& p_value : p_values) p_value = std::fmin(p_value, 2);
  auto families = rows_by_level(to_categorical(tests.at("family")));
  for (auto& rows : families) {
    std::stable_sort(rows.begin(), rows.end(),
                     [&](Index a, Index b) { return p_values[a] < p_values[b]; });
  }
  // The families take turns, so that each keeps the points of its first tests.
  std::vector<Index> kept;
  for (std::size_t rank = 0; rank < kMostPerFamily; ++rank) {
    for (const auto& rows : families) {
      if (rank < rows.size()) kept.push_back(rows[rank]);
    }
  }
  Comparison brief{.tests = take_rows(tests, kept)};
  if (values.rows() == 0) return brief;

  std::unordered_map<std::string, std::vector<Index>> points;
  const auto keys = measure_keys(values);
  for (std::size_t row = 0; row < keys.size(); ++row) points[keys[row]].push_back(row);
  std::vector<Index> plotted;
  for (const std::string& key : measure_keys(brief.tests)) {
    const auto rows = std::exchange(points[key], {});
    if (plotted.size() < kMostPoints) plotted.insert(plotted.end(), rows.begin(), rows.end());
  }
  std::sort(plotted.begin(), plotted.end());
  brief.values = take_rows(values, plotted);
  return brief;
}

Table example_instances(const Table& instances) {
  constexpr std::size_t kPerDomain = 12;
  constexpr std::size_t kMostRows = 2400;
  if (instances.rows() == 0) return {};
  const auto cells = numbers_of(instances, "n_cells");
  const auto at_edge = instances.find("at_edge") != nullptr ? numbers_of(instances, "at_edge")
                                                            : std::vector(cells.size(), 0.0);
  const auto is_cut = [&](Index row) { return at_edge[row] > 0; };
  std::vector<Index> kept;
  for (auto& rows : rows_by_level(to_categorical(instances.at("domain")))) {
    if (!std::ranges::all_of(rows, is_cut)) std::erase_if(rows, is_cut);
    std::ranges::stable_sort(rows, std::greater(), [&](Index row) { return cells[row]; });
    const std::size_t count = std::min({kPerDomain, rows.size(), kMostRows - kept.size()});
    for (std::size_t i = 0; i < count; ++i) kept.push_back(rows[i * rows.size() / count]);
  }
  return take_rows(instances, kept);
}

Table pool_profile(const Table& profile) {
  if (profile.rows() == 0) return {};
  const Categorical measures = to_categorical(profile.at("measure"));
  const Categorical names = to_categorical(profile.at("name"));
  const auto positions = numbers_of(profile, profile.find("depth") ? "depth" : "distance");
  const auto values = numbers_of(profile, "value");
  const auto cells = numbers_of(profile, "n_cells");
  const auto areas = numbers_of(profile, "area");
  const auto volumes = numbers_of(profile, "volume");
  std::map<std::tuple<Index, Index, double>, std::pair<double, double>> sums;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const double weight =
        measures.text(row) == "density" ? std::fmax(areas[row], volumes[row]) : cells[row];
    if (!std::isfinite(values[row] + weight + positions[row]) || names.codes[row] < 0) continue;
    auto& [sum, total] = sums[{measures.codes[row], names.codes[row], positions[row]}];
    sum += weight * values[row];
    total += weight;
  }
  const Text domain(to_categorical(profile.at("domain")).text(0));
  TidyRows<Text, Code, Code, double, double> rows(
      {"domain", "measure", "name", "position", "value"});
  for (const auto& [key, sum] : sums) {
    const auto [measure, name, position] = key;
    rows.add(domain, measure, name, position, ratio(sum.first, sum.second));
  }
  return rows.finish({measures.levels, names.levels});
}

}  // namespace parcella
