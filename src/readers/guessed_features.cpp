// A table's names and first rows make a column a feature. Its values may yet show it to be none.

#include <cmath>
#include <map>

#include "io/buffer.hpp"
#include "parcella/core/error.hpp"
#include "readers/cell_table.hpp"

namespace parcella {
namespace {

/// Most features are cleared by so many cells, and are not looked at further.
constexpr std::size_t kCellsScreened = 2048;
/// A measurement has a tail of rare values. Each value of a label is shared by a group of cells.
constexpr std::size_t kSmallestGroup = 10;
constexpr std::size_t kMostGroups = 512;
/// Scaled counts of a rare gene have few values too, but nearly all cells share one.
constexpr double kLargestGroup = 0.9;
/// So many values at even steps are a camera's grey levels, or rounded measurements.
constexpr std::size_t kFewestGreyLevels = 16;
constexpr std::size_t kFewestNumberedRows = 50;

using Numbers = std::vector<double>;

/// Each feature's values in those cells.
std::vector<Numbers> columns_of(const Values& values, std::span<const Index> cells) {
  std::vector<Numbers> columns(values.cols, Numbers(cells.size()));
  for (std::size_t i = 0; i < cells.size(); ++i)
    values.for_each_nonzero(cells[i],
                            [&](Index feature, float value) { columns[feature][i] = value; });
  return columns;
}

Numbers column_of(const Values& values, Index feature) {
  return std::move(
      columns_of(take_columns(values, std::span(&feature, 1)), first_indices(values.rows))[0]);
}

/// Some first cells, and fewer of a wide table.
std::span<const Index> first_cells(std::span<const Index> cells, const Values& values) {
  const std::size_t most = std::clamp<std::size_t>((1 << 21) / values.cols, 64, kCellsScreened);
  return cells.first(std::min(cells.size(), most));
}

std::map<double, std::size_t> count_values(const Numbers& numbers) {
  std::map<double, std::size_t> counts;
  for (std::size_t i = 0; i < numbers.size() && counts.size() <= kMostGroups; ++i) {
    if (!std::isnan(numbers[i])) ++counts[numbers[i]];
  }
  return counts;
}

bool are_distinct_and_whole(Numbers numbers) {
  if (std::any_of(numbers.begin(), numbers.end(), [](double x) { return x != std::floor(x); }))
    return false;
  std::sort(numbers.begin(), numbers.end());
  return std::adjacent_find(numbers.begin(), numbers.end()) == numbers.end();
}

bool are_grey_levels(const std::map<double, std::size_t>& counts) {
  if (counts.size() < kFewestGreyLevels) return false;
  Numbers steps;
  for (auto low = counts.begin(), high = std::next(low); high != counts.end(); ++low, ++high)
    steps.push_back(high->first - low->first);
  std::sort(steps.begin(), steps.end());
  return steps[steps.size() / 2] < 1.5 * steps[0];
}

/// Whether these may be the values of a label. Counts are zero somewhere.
bool may_name_groups(const std::map<double, std::size_t>& counts) {
  return counts.size() <= kMostGroups && !counts.contains(0) && !are_grey_levels(counts);
}

/// What a part of a column must show for the whole to be a label or a running number.
bool may_be_label(const Numbers& part) {
  return are_distinct_and_whole(part) || may_name_groups(count_values(part));
}

bool is_label(const Numbers& column) {
  const auto cells = static_cast<double>(column.size());
  const auto [lowest, highest] = std::minmax_element(column.begin(), column.end());
  if (column.size() >= kFewestNumberedRows && *highest - *lowest < 2 * cells &&
      are_distinct_and_whole(column)) {
    return true;
  }
  const auto counts = count_values(column);
  return !counts.empty() && may_name_groups(counts) &&
         std::all_of(counts.begin(), counts.end(), [&](const auto& entry) {
           return entry.second >= kSmallestGroup &&
                  static_cast<double>(entry.second) <= kLargestGroup * cells;
         });
}

bool is_same(double a, double b) {
  return a == b || (std::isnan(a) && std::isnan(b));
}

/// Makes those features annotations, unless they are all there are. Returns their names.
Names move_to_annotations(Dataset& cells, const std::vector<Index>& features) {
  if (features.empty() || features.size() == cells.values.cols) return {};
  Names names = take(cells.feature_names, features);
  for (const Index feature : features) {
    Numbers numbers = column_of(cells.values, feature);
    // The shortest decimal of the float, so that 61.2 does not become 61.200001.
    for (double& number : numbers)
      number = parse_number(fmt::to_string(static_cast<float>(number)), '.').value_or(number);
    cells.annotations.set(
        unused_name(cells.feature_names[feature], cells.annotations.names(), "input_"),
        std::move(numbers));
  }
  std::vector<Index> kept = first_indices(cells.values.cols);
  std::erase_if(kept,
                [&](Index j) { return std::binary_search(features.begin(), features.end(), j); });
  keep_features(cells, kept);
  std::erase_if(cells.passive_features,
                [&](const std::string& name) { return contains(names, name); });
  return names;
}

}  // namespace

void settle_features(Dataset& cells, Input& input) {
  if (input.has_guessed_features && cells.values.cols > 0) {
    std::vector<Index> others;
    const auto parts =
        columns_of(cells.values, first_cells(first_indices(cells.size()), cells.values));
    for (Index j = 0; j < std::ssize(parts); ++j) {
      if (may_be_label(parts[j]) && is_label(column_of(cells.values, j))) others.push_back(j);
    }
    // If most columns are like that, it is how the markers were scored.
    if (2 * others.size() > cells.values.cols) others.clear();
    for (const Index copy : find_coordinate_copies(cells)) others.push_back(copy);
    std::sort(others.begin(), others.end());
    others.erase(std::unique(others.begin(), others.end()), others.end());
    if (const Names names = move_to_annotations(cells, others); !names.empty()) {
      input.columns.insert(input.columns.end(), names.begin(), names.end());
      input.notes.push_back(fmt::format(
          "columns that copy a coordinate, or number or group the cells, are annotations: {}",
          list_names(names, 20)));
    }
  }
  mark_non_markers(cells);
}

Names annotate_with_sample_values(Dataset& cells) {
  const auto samples = rows_by_level(cells.samples);
  if (cells.values.cols == 0 || cells.size() < kSmallestGroup * samples.size()) return {};
  std::vector<bool> varies(cells.values.cols);
  std::vector<bool> has_value(cells.values.cols);
  std::vector<Numbers> firsts(cells.values.cols);
  for (const auto& sample : samples) {
    const auto parts = columns_of(cells.values, first_cells(sample, cells.values));
    for (std::size_t j = 0; j < parts.size(); ++j) {
      const double first = parts[j][0];
      const auto differs = [&](double number) { return !is_same(number, first); };
      varies[j] = varies[j] || std::any_of(parts[j].begin(), parts[j].end(), differs);
      // A gene that was never found is still a gene.
      has_value[j] = has_value[j] || std::abs(first) > 0;
      if (!varies[j]) firsts[j].push_back(first);
    }
  }
  std::vector<Index> constant;
  for (Index j = 0; j < std::ssize(varies); ++j) {
    if (varies[j] || !has_value[j]) continue;
    const Numbers column = column_of(cells.values, j);
    std::size_t cell = 0;
    while (cell < column.size() && is_same(column[cell], firsts[j][cells.samples.codes[cell]]))
      ++cell;
    if (cell == column.size()) constant.push_back(j);
  }
  return move_to_annotations(cells, constant);
}

}  // namespace parcella
