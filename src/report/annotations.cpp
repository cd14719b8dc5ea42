#include "report/annotations.hpp"

#include <cmath>
#include <set>

#include "analysis/tidy.hpp"
#include "parcella/analysis/metrics.hpp"
#include "parcella/analysis/palette.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kMostUnasked = 6;
constexpr std::size_t kMostUnaskedClasses = 60;
constexpr std::size_t kMostClasses = 255;
constexpr std::size_t kMostMakeUps = 200;
constexpr std::size_t kMostRegistered = 60'000;  // As in volume.js.

bool holds_classes(const Column& column) {
  return std::holds_alternative<Categorical>(column) || std::holds_alternative<Names>(column);
}

/// A quick look, which spares coding a column of ids.
bool has_few_classes(const Column& column) {
  const auto* texts = std::get_if<Names>(&column);
  if (texts == nullptr) return holds_classes(column);
  std::set<std::string_view> seen;
  for (std::size_t row = 0; row < texts->size(); row += 1 + texts->size() / 1000)
    seen.insert((*texts)[row]);
  return seen.size() <= kMostUnaskedClasses + 1;
}

/// In at least half of the samples that have it. What is constant within samples tells of donors.
bool varies_within_samples(const Categorical& column, const Categorical& samples) {
  std::vector<Index> first(samples.levels.size(), kUnassigned);
  std::vector<char> varies(first.size());
  for (std::size_t cell = 0; cell < column.size(); ++cell) {
    const Index sample = samples.codes[cell];
    if (first[sample] < 0) first[sample] = column.codes[cell];
    if (column.codes[cell] >= 0 && column.codes[cell] != first[sample]) varies[sample] = 1;
  }
  const auto annotated = std::ssize(first) - std::ranges::count(first, kUnassigned);
  return annotated > 0 && 2 * std::ranges::count(varies, 1) >= annotated;
}

/// The commonest class first, so that the order in a file does not change the colours.
Categorical by_falling_size(Categorical column) {
  const auto sizes = count_labels(column.codes);
  auto order = first_indices(sizes.size());
  std::ranges::sort(order, [&](Index a, Index b) {
    return std::tie(sizes[b], column.levels[a]) < std::tie(sizes[a], column.levels[b]);
  });
  std::vector<Index> places(order.size());
  for (Index place = 0; place < std::ssize(order); ++place) places[order[place]] = place;
  for (Index& code : column.codes) code = code < 0 ? code : places[code];
  column.levels = take(column.levels, order);
  return column;
}

Json pack_classes(const Categorical& classes, const Categorical& domains,
                  std::span<const Index> cells, std::vector<std::uint8_t>& codes) {
  for (const Index cell : cells) codes.push_back(classes.codes[cell] + 1);
  std::vector counts(domains.levels.size(), std::vector<std::size_t>(classes.levels.size()));
  for (std::size_t cell = 0; cell < classes.size(); ++cell) {
    if (classes.codes[cell] >= 0 && domains.codes[cell] >= 0)
      ++counts[domains.codes[cell]][classes.codes[cell]];
  }
  counts.resize(std::min(counts.size(), kMostMakeUps));
  Names numbers;
  for (std::size_t i = 1; i <= classes.levels.size(); ++i) numbers.push_back(std::to_string(i));
  return {{"classes", classes.levels},
          {"colors", domain_colors(numbers)},
          {"counts", counts},
          {"ari", adjusted_rand_index(classes.codes, domains.codes)}};
}

/// The shade after the last stands for a missing number.
Json pack_numbers(std::span<const double> numbers, std::span<const Index> cells,
                  std::vector<std::uint8_t>& shades) {
  std::vector<float> values;
  for (const Index cell : cells) values.push_back(static_cast<float>(numbers[cell]));
  const auto [low, high] = color_range({values.data(), values.size(), 1, 1});
  for (const float value : values)
    shades.push_back(std::isnan(value) ? kShades
                                       : to_step((value - low) / (high - low), kShades - 1));
  return {{"low", low}, {"high", high}};
}

}  // namespace

Table choose_annotations(const Dataset& dataset, const ReportContent& content, const Names& named) {
  Table chosen;
  for (const std::string& name : named) {
    const Column& column = dataset.annotations.at(name);
    chosen.set(name, holds_classes(column) ? by_falling_size(to_categorical(column)) : column);
    const auto* classes = std::get_if<Categorical>(&chosen.at(name));
    if (classes != nullptr && classes->levels.size() > kMostClasses) {
      fail("the column '{}' has {} classes, and a map shows up to {}; leave it out of `show`", name,
           classes->levels.size(), kMostClasses);
    }
  }
  for (const auto& [name, column] : content.cell_columns) {
    if (size_of(column) == dataset.size() && !holds_classes(column)) chosen.set(name, column);
  }
  Names names = dataset.annotations.names();
  std::ranges::sort(names, {}, [](const std::string& name) {
    return std::pair(!matches_any(name, {"*cell*type*", "*phenotype*"}), name);
  });
  std::size_t added = 0;
  for (const std::string& name : names) {
    const Column& column = dataset.annotations.at(name);
    if (added == kMostUnasked || chosen.find(name) != nullptr || !has_few_classes(column) ||
        matches_any(name, {"domain", "*patient*", "*donor*", "*subject*", "case*"}))
      continue;
    Categorical classes = to_categorical(column);
    if (classes.levels.size() > kMostUnaskedClasses ||
        !varies_within_samples(classes, dataset.samples))
      continue;
    chosen.set(name, by_falling_size(std::move(classes)));
    ++added;
  }
  return chosen;
}

Json pack_annotations(const Table& annotations, const Categorical& domains, Maps& maps) {
  Json entries = Json::array();
  for (const auto& [name, column] : annotations) {
    std::vector<std::uint8_t> codes;
    const auto* classes = std::get_if<Categorical>(&column);
    Json entry = classes != nullptr
                     ? pack_classes(*classes, domains, maps.cells, codes)
                     : pack_numbers(numbers_of(annotations, name), maps.cells, codes);
    entry["name"] = name;
    maps.channels.push_back({fmt::format("annotation-{}", entries.size()), encode(codes)});
    entries.push_back(std::move(entry));
  }
  return entries;
}

Json pack_registered(const Matrix<double>& positions, Maps& maps) {
  if (positions.cols() != 3) return nullptr;
  const std::size_t stride = (maps.cells.size() + kMostRegistered - 1) / kMostRegistered;
  const auto bounds = bounds_of(positions);
  std::vector<float> offsets;  // From the corner, so that single precision is enough.
  for (std::size_t at = 0; at < maps.cells.size(); at += stride) {
    for (const int axis : {0, 1, 2})
      offsets.push_back(static_cast<float>(positions(maps.cells[at], axis) - bounds[axis].low));
  }
  maps.channels.push_back({"registered", encode(offsets)});
  return {{"stride", stride}};
}

}  // namespace parcella
