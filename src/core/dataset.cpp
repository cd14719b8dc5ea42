#include "parcella/core/dataset.hpp"

#include <bit>
#include <cmath>
#include <limits>

#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

void check_shapes(const Dataset& dataset) {
  const std::size_t cells = dataset.size();
  if (cells == 0) fail("there are no cells; check that the export is complete");
  if (cells > std::numeric_limits<Index>::max()) {
    fail("{} cells are more than one run can hold; split them with `parcella cohort`", cells);
  }
  if (dataset.coordinates.cols() != 2 && dataset.coordinates.cols() != 3) {
    fail("the coordinates have {} columns; give 2 (x, y) or 3 (x, y, z)",
         dataset.coordinates.cols());
  }
  const auto check_rows = [&](std::size_t rows, std::string_view part) {
    if (rows != cells) {
      fail("{} has {} rows, but {} cells have coordinates; export them again", part, rows, cells);
    }
  };
  check_rows(dataset.values.rows, "the matrix");
  check_rows(dataset.cell_ids.size(), "the list of cell ids");
  check_rows(dataset.samples.size(), "the sample column");
  for (const auto& [name, column] : dataset.annotations) check_rows(size_of(column), name);
  for (const auto& [name, matrix] : dataset.embeddings) check_rows(matrix.rows(), name);
  if (dataset.feature_names.size() != dataset.values.cols) {
    fail("the matrix has {} columns, but there are {} feature names; export them again",
         dataset.values.cols, dataset.feature_names.size());
  }
  if (dataset.um_per_unit && !(*dataset.um_per_unit > 0 && std::isfinite(*dataset.um_per_unit))) {
    fail("`um_per_unit` is {}; give a positive number", *dataset.um_per_unit);
  }
}

void check_coordinates(const Dataset& dataset) {
  for (std::size_t cell = 0; cell < dataset.size(); ++cell) {
    for (const double coordinate : dataset.coordinates.row(cell)) {
      if (std::isfinite(coordinate)) continue;
      fail("cell '{}' has a missing or infinite coordinate ({}); remove such cells",
           dataset.cell_ids[cell], coordinate);
    }
  }
}

/// An open-addressed table of rows, since a node per id would take most of a large read's time.
const std::string* find_repeated_id(const std::vector<std::string>& ids,
                                    const std::vector<Index>& cells) {
  std::vector<Index> slots(std::bit_ceil(2 * cells.size() + 1), -1);
  for (const Index cell : cells) {
    std::size_t slot = std::hash<std::string>()(ids[cell]) & (slots.size() - 1);
    for (; slots[slot] >= 0; slot = (slot + 1) & (slots.size() - 1)) {
      if (ids[slots[slot]] == ids[cell]) return &ids[cell];
    }
    slots[slot] = cell;
  }
  return nullptr;
}

void check_ids(const Dataset& dataset) {
  for (std::size_t cell = 0; cell < dataset.size(); ++cell) {
    if (dataset.samples.codes[cell] >= 0) continue;
    fail("cell '{}' has no sample name; fill it in or remove the cell", dataset.cell_ids[cell]);
  }
  const auto cells = rows_by_level(dataset.samples);
  std::vector<const std::string*> repeated(cells.size());
  parallel_for(cells.size(), [&](std::size_t sample) {
    repeated[sample] = find_repeated_id(dataset.cell_ids, cells[sample]);
  });
  for (std::size_t sample = 0; sample < cells.size(); ++sample) {
    if (repeated[sample] == nullptr) continue;
    fail(
        "the cell id '{}' is duplicated in sample '{}'; make the ids unique or, if the table holds "
        "several samples, name their column with `sample_key`",
        *repeated[sample], dataset.samples.levels[sample]);
  }
}

}  // namespace

void validate(const Dataset& dataset) {
  check_shapes(dataset);
  check_coordinates(dataset);
  check_ids(dataset);
}

Dataset take_cells(const Dataset& dataset, std::span<const Index> cells) {
  Dataset taken{.cell_ids = take(dataset.cell_ids, cells),
                .samples = to_categorical(take(dataset.samples, cells)),
                .coordinates = take_rows(dataset.coordinates, cells),
                .um_per_unit = dataset.um_per_unit,
                .sample_units = dataset.sample_units,
                .values = take_rows(dataset.values, cells),
                .feature_names = dataset.feature_names,
                .feature_aliases = dataset.feature_aliases,
                .kind = dataset.kind,
                .log_base = dataset.log_base,
                .passive_features = dataset.passive_features,
                .annotations = take_rows(dataset.annotations, cells)};
  for (const auto& [name, matrix] : dataset.embeddings) {
    taken.embeddings[name] = take_rows(matrix, cells);
  }
  return taken;
}

}  // namespace parcella
