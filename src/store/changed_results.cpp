#include "store/changed_results.hpp"

#include <cmath>
#include <unordered_map>

#include "analysis/tidy.hpp"
#include "io/anndata/anndata_file.hpp"
#include "io/anndata/anndata_writer.hpp"
#include "io/files.hpp"
#include "parcella/core/error.hpp"
#include "parcella/io/csv_writer.hpp"
#include "parcella/store/amendment.hpp"
#include "store/fingerprint.hpp"

namespace parcella {
namespace {

/// For each cell of the dataset, the row with its sample and id. Nothing unless all have one.
std::optional<std::vector<Index>> rows_by_id(const Dataset& dataset, const Table& cells) {
  if (cells.rows() != dataset.size()) return {};
  const auto& ids = std::get<Names>(cells.at("cell_id"));
  const auto is_same = [](std::string_view written, std::string_view id) {
    return written == trim(id);
  };
  if (std::ranges::equal(ids, dataset.cell_ids, is_same)) return first_indices(ids.size());
  const Categorical samples = to_categorical(cells.at("sample"));
  std::map<std::string_view, std::unordered_map<std::string_view, Index>> row_of;
  for (Index row = 0; row < std::ssize(ids); ++row) row_of[samples.text(row)][ids[row]] = row;
  std::vector<Index> rows;
  for (std::size_t cell = 0; cell < dataset.size(); ++cell) {
    const auto& of_sample = row_of[trim(dataset.samples.text(cell))];
    const auto found = of_sample.find(trim(dataset.cell_ids[cell]));
    if (found == of_sample.end()) return {};
    rows.push_back(found->second);
  }
  return rows;
}

/// From 0 to 1, since a reader may have changed the unit, and a spreadsheet the last digits.
std::vector<double> rescaled(std::vector<double> positions) {
  const auto [low, high] = std::ranges::minmax(positions);
  for (double& position : positions) position = high > low ? (position - low) / (high - low) : 0;
  return positions;
}

/// Ids that are row numbers stay the same when a table is sorted, but the positions do not.
bool has_same_positions(const Dataset& dataset, const Table& cells) {
  const auto is_near = [](double a, double b) { return std::abs(a - b) < 1e-3; };
  const auto samples = rows_by_level(dataset.samples);
  for (const int axis : {0, 1}) {
    const auto written = numbers_of(cells, axis == 0 ? "x" : "y");
    for (const auto& members : samples) {
      std::vector<double> own;
      own.reserve(members.size());
      for (const Index cell : members) own.push_back(dataset.coordinates(cell, axis));
      if (!std::ranges::equal(rescaled(own), rescaled(take(written, members)), is_near)) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace

bool has_other_cells_file(const fs::path& folder, const ResultContents& contents) {
  return fs::exists(folder / kCellsFile) &&
         Fingerprint().add_input(folder / kCellsFile).text() != contents.cells_checksum;
}

Table read_cells_file(const fs::path& folder) {
  return read_csv(folder / kCellsFile, {"sample", "cell_id", "domain"});
}

Table in_order_of(const Dataset& dataset, Table cells, bool is_changed, std::string_view source) {
  const auto rows = rows_by_id(dataset, cells);
  const bool is_reordered = rows && !std::ranges::is_sorted(*rows);
  if (is_reordered) cells = take_rows(cells, *rows);
  if (rows && (is_changed || !is_reordered) && has_same_positions(dataset, cells)) return cells;
  fail("the cells of {} are no longer those of {}; restore the file, or run the method again",
       kCellsFile, source);
}

bool has_changed_labels(const fs::path& folder) {
  if (!fs::exists(folder / kCellsFile) && !fs::exists(folder / kResultFile)) return false;
  if (!listed_files(folder)) return false;
  const ResultContents contents = read_result_contents(folder);
  Names checksums;
  const auto add = [&](const Column& labels) {
    checksums.push_back(labels_checksum(to_categorical(labels)));
  };
  if (!contents.labels_checksum.empty()) checksums.push_back(contents.labels_checksum);
  if (has_other_cells_file(folder, contents)) add(read_cells_file(folder).at("domain"));
  if (fs::exists(folder / kResultFile)) {
    add(AnnDataFile(folder / kResultFile).column("obs", "domain").value_or(Names()));
  }
  return std::ranges::adjacent_find(checksums, std::not_equal_to()) != checksums.end();
}

void amend_result_h5ad(const fs::path& earlier, const fs::path& folder, const DomainResult& result,
                       Journal& journal) {
  fs::copy_file(earlier / kResultFile, folder / kResultFile);
  fs::permissions(folder / kResultFile, fs::perms::owner_write, fs::perm_options::add);
  hdf5::Node root = hdf5::Node::update(folder / kResultFile);
  {
    anndata::FileEditor editor(root);
    // The input's own columns that the first run moved aside are still known by these notes.
    const std::string moved = "uns/parcella/domain/renamed";
    const Names from = editor.contents().texts(moved + "/from");
    const Names to = editor.contents().texts(moved + "/to");
    Amendment(editor, Amendment::Target::original, journal).store_result(result, "domain");
    editor.remove("uns/parcella/domain", "renamed");
    if (!from.empty()) editor.write(moved, "from", Value(from));
    if (!to.empty()) editor.write(moved, "to", Value(to));
  }
  root.close();
}

}  // namespace parcella
