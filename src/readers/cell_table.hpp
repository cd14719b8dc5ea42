#pragma once

#include "io/text/table_file.hpp"
#include "readers/reader.hpp"

namespace parcella {

/// What a table's columns are. Those that it does not mention are annotations.
struct TableLayout {
  std::vector<std::size_t> id;  ///< Joined with "_".
  /// For x, y and perhaps z: the columns whose mean it is.
  std::vector<std::vector<std::size_t>> axes;
  std::optional<std::size_t> sample;
  std::vector<std::pair<std::size_t, std::string>> features;  ///< With their names.
  std::vector<std::size_t> skipped;
  bool sparse = false;
};

/// A dataset with the parts that the layout has.
Dataset read_cells(const TableFile& file, const TableLayout& layout, Input& input);

/// The axes of those names. Throws InputError if one is missing.
std::vector<std::vector<std::size_t>> axes_named(const TableFile& file, const Names& names);

/// For each cell, the row of `other` with its id, or kUnassigned.
std::vector<Index> match_ids(const Dataset& cells, const Dataset& other,
                             const fs::path& other_file);

/// Gives the cells the coordinates, samples and annotations of the rows with their ids. Cells and
/// rows that have no match are left out, and reported. `spare` rows are meant to have no cell.
void attach_positions(Dataset& cells, const Dataset& positions, const fs::path& positions_file,
                      Input& input, std::size_t spare = 0);

/// Throws InputError if a row's id or gene is a spreadsheet's word for its sums or means.
void refuse_totals(const fs::path& file, const std::string& name);

// For tables that follow no instrument's layout. Options take precedence over the guesses.

/// The id, the axes and the sample column, as far as they are there.
TableLayout guess_keys(const TableFile& file, const ReadOptions& options);
/// Adds as features the numeric columns that are no ids, flags, labels or shape measurements.
void guess_features(const TableFile& file, TableLayout& layout, Input& input);
/// Every column's profile. Those of `columns` whose first rows leave a doubt are read to the end,
/// so that the order of the rows decides nothing.
std::vector<ColumnProfile> survey_columns(const TableFile& file,
                                          const std::vector<std::size_t>& columns);
/// Makes annotations of the guessed features that copy a coordinate, or number or group the cells,
/// and marks what else is no marker.
void settle_features(Dataset& cells, Input& input);
/// Makes annotations of the features that have one value in each sample, and returns their names.
Names annotate_with_sample_values(Dataset& cells);
/// Puts --id-column, --coordinates, --sample-key and --markers in place of the layout's own.
void apply_selectors(const TableFile& file, TableLayout& layout, Input& input,
                     bool has_features = true);
void select_markers(const TableFile& file, TableLayout& layout, const Names& patterns);
/// Whether the name is that of an id, a flag, a label, a position or a shape measurement.
bool names_no_marker(const std::string& name);
/// Takes the unit from a column name such as "x_um".
void set_unit_from_name(const std::string& column, Input& input);

bool has_coordinates(const fs::path& table, const ReadOptions& options);
[[noreturn]] void fail_without_coordinates(const TableFile& file);

// Tables whose rows are not cells.

std::optional<Source> gem_source(const TableFile& file);
bool holds_transcripts(const TableFile& file);

}  // namespace parcella
