#include "readers/cell_table.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "core/text_index.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

constexpr std::size_t kFewestRowsWithTotals = 5;

std::vector<bool> used_columns(const TableFile& file, const TableLayout& layout) {
  std::vector<bool> is_used(file.width());
  for (const std::size_t column : layout.id) is_used[column] = layout.id.size() == 1;
  for (const auto& axis : layout.axes) is_used[axis[0]] = axis.size() == 1;
  for (const auto& [column, name] : layout.features) is_used[column] = true;
  for (const std::size_t column : layout.skipped) is_used[column] = true;
  return is_used;
}

/// The annotations to read, and their names.
std::vector<std::pair<std::size_t, std::string>> choose_annotations(const TableFile& file,
                                                                    const TableLayout& layout,
                                                                    Input& input) {
  const std::vector<bool> is_used = used_columns(file, layout);
  std::vector<std::size_t> columns;
  Names names;
  for (std::size_t column = 0; column < file.width(); ++column) {
    const std::string& name = file.names()[column];
    if (is_used[column] && !input.asks_for(name)) continue;
    if (name.empty() && file.profile(column).is_empty) continue;
    columns.push_back(column);
    names.push_back(name.empty() ? fmt::format("column_{}", column + 1) : name);
  }
  make_distinct(names);
  std::vector<std::pair<std::size_t, std::string>> chosen;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (input.offer(names[i])) chosen.emplace_back(columns[i], names[i]);
  }
  return chosen;
}

Names join_ids(Rows& rows, std::size_t parts) {
  Names ids = parts == 0 ? Names() : std::move(rows.texts(0));
  for (std::size_t part = 1; part < parts; ++part) {
    const Names next = std::move(rows.texts(part));
    for (std::size_t row = 0; row < ids.size(); ++row) (ids[row] += '_') += next[row];
  }
  return ids;
}

[[noreturn]] void fail_on_totals(const fs::path& file) {
  throw FileError(file, "its last row holds totals, and no measurement; remove that row");
}

/// A spreadsheet's last row of sums or means would be read as a cell.
bool ends_in_totals(const Dataset& cells) {
  if (cells.size() < kFewestRowsWithTotals) return false;
  const std::size_t last = cells.size() - 1;
  for (const std::size_t axis : {0, 1}) {
    double sum = 0;
    double largest = 0;
    for (std::size_t row = 0; row < last; ++row) {
      sum += cells.coordinates(row, axis);
      largest = std::max(largest, std::abs(cells.coordinates(row, axis)));
    }
    if (!(std::abs(sum) > 2 * largest &&
          std::abs(cells.coordinates(last, axis) - sum) < 1e-3 * std::abs(sum)))
      return false;
  }
  return true;
}

void note_preamble(const TableFile& file, Input& input) {
  if (file.preamble().empty()) return;
  input.omissions.push_back(
      {"lines", file.preamble().size(), "above the header of " + file.path().filename().string()});
}

}  // namespace

void refuse_totals(const fs::path& file, const std::string& name) {
  if (matches_any(fold(name), {"total", "totals", "grandtotal", "subtotal", "sum", "summe",
                               "gesamt", "mean", "average"}))
    fail_on_totals(file);
}

Dataset read_cells(const TableFile& file, const TableLayout& layout, Input& input) {
  Selection selection{.sparse = layout.sparse};
  Dataset cells;
  for (const std::size_t column : layout.id) selection.columns.emplace_back(column, As::text);
  for (const auto& axis : layout.axes) {
    for (const std::size_t column : axis) selection.columns.emplace_back(column, As::number);
  }
  if (layout.sample) selection.columns.emplace_back(*layout.sample, As::label);
  const auto annotations = choose_annotations(file, layout, input);
  for (const auto& [column, name] : annotations) {
    selection.columns.emplace_back(column, column == layout.sample ? As::label : As::found);
  }
  for (const auto& [column, name] : layout.features) {
    selection.features.push_back(column);
    cells.feature_names.push_back(name);
  }
  Rows rows = file.read(selection);
  if (rows.size() == 0) {
    throw FileError(file.path(),
                    "there are no cells under the header; check that the export is complete");
  }
  note_preamble(file, input);

  cells.cell_ids = join_ids(rows, layout.id.size());
  std::size_t slot = layout.id.size();
  cells.coordinates = Matrix<double>(layout.axes.empty() ? 0 : rows.size(), layout.axes.size());
  for (std::size_t axis = 0; axis < layout.axes.size(); ++axis) {
    const std::size_t parts = layout.axes[axis].size();
    for (const std::size_t end = slot + parts; slot < end; ++slot) {
      const std::vector<double> numbers = std::move(rows.numbers(slot));
      for (std::size_t row = 0; row < numbers.size(); ++row) {
        cells.coordinates(row, axis) += numbers[row] / static_cast<double>(parts);
      }
    }
  }
  if (!cells.cell_ids.empty()) refuse_totals(file.path(), cells.cell_ids.back());
  if (ends_in_totals(cells)) fail_on_totals(file.path());
  if (layout.sample) {
    Categorical& samples = rows.labels(slot++);
    if (!samples.levels.empty()) cells.samples = std::move(samples);
  }
  for (const auto& [column, name] : annotations) {
    cells.annotations.set(name, std::move(rows.columns[slot++]));
  }
  cells.values = std::move(rows.values);
  return cells;
}

std::vector<std::vector<std::size_t>> axes_named(const TableFile& file, const Names& names) {
  if (names.size() != 2 && names.size() != 3) {
    fail("`coordinates` is '{}'; give two or three columns, as in `coordinates=x,y`",
         fmt::join(names, ","));
  }
  std::vector<std::vector<std::size_t>> axes;
  for (const std::string& name : names) axes.push_back({file.require(name)});
  return axes;
}

std::vector<Index> match_ids(const Dataset& cells, const Dataset& other,
                             const fs::path& other_file) {
  // Ids repeat between samples, so where both tables name the samples, these are part of the key.
  const bool by_sample = cells.samples.size() > 0 && other.samples.size() > 0;
  const auto key_of = [](const Dataset& dataset, std::size_t row) {
    return fmt::format("{} of {}", dataset.cell_ids[row], dataset.samples.text(row));
  };
  Names keys;
  for (std::size_t row = 0; by_sample && row < other.cell_ids.size(); ++row) {
    keys.push_back(key_of(other, row));
  }
  const TextIndex index(by_sample ? keys : other.cell_ids);
  if (index.repeated() != nullptr) {
    throw FileError(
        other_file,
        fmt::format("the cell id '{}' is duplicated, so the tables cannot be joined; make "
                    "the ids unique, or give both tables a sample column",
                    *index.repeated()));
  }
  std::vector<Index> rows(cells.cell_ids.size());
  parallel_for(
      rows.size(),
      [&](std::size_t cell) {
        rows[cell] = by_sample ? index.find(key_of(cells, cell)) : index.find(cells.cell_ids[cell]);
      },
      kCellBlock);
  return rows;
}

void attach_positions(Dataset& cells, const Dataset& positions, const fs::path& positions_file,
                      Input& input, std::size_t spare) {
  std::vector<Index> rows = match_ids(cells, positions, positions_file);
  const std::string file = positions_file.filename().string();
  input.filter_cells(
      cells, [&](std::size_t cell) { return rows[cell] >= 0; }, "no position in " + file);
  if (const std::size_t lost = std::erase(rows, kUnassigned); lost > rows.size() / 100) {
    input.warnings.push_back(
        fmt::format("{} of {} cells have no position in {} and are left out; check that the files "
                    "belong together",
                    lost, lost + rows.size(), file));
  }
  if (positions.cell_ids.size() > rows.size()) {
    input.omissions.push_back({"positions", positions.cell_ids.size() - rows.size(),
                               "in " + file + ", but not in the matrix"});
  }
  if (const std::size_t due = positions.cell_ids.size() - spare;
      due > rows.size() + rows.size() / 100) {
    input.warnings.push_back(
        fmt::format("{} of the {} cells in {} have no values and are left out; check that the "
                    "export is complete",
                    due - rows.size(), due, file));
  }
  cells.coordinates = take_rows(positions.coordinates, rows);
  if (positions.samples.size() > 0) cells.samples = to_categorical(take(positions.samples, rows));
  for (const auto& [name, column] : positions.annotations) {
    cells.annotations.set(name,
                          std::visit([&](auto& all) { return Column(take(all, rows)); }, column));
  }
}

void fail_without_coordinates(const TableFile& file) {
  throw FileError(file.path(),
                  fmt::format("it has no coordinates: none of the columns {} is called x, y or the "
                              "like; name them with `coordinates=X,Y`",
                              list_names(file.names(), 12)));
}

}  // namespace parcella
