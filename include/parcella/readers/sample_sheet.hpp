#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "parcella/io/read.hpp"

namespace parcella {

/// One row of a table with the columns `sample` and `path`.
struct SheetRow {
  std::string sample;
  std::filesystem::path path;  ///< Absolute. The sheet's own are relative to its folder.
  /// The other columns, in the sheet's order. `mask`, `channels`, `exclude_regions` and
  /// `um_per_unit` set those reading options; the rest, such as `condition`, describe the sample.
  std::vector<std::pair<std::string, std::string>> columns;
};

bool is_sample_sheet(const std::filesystem::path& file);

/// Throws InputError for an empty or repeated name and, if `paths_must_exist`, a missing input.
std::vector<SheetRow> read_sample_sheet(const std::filesystem::path& file,
                                        bool paths_must_exist = true);

/// Writes rows that all have the same columns.
void write_sample_sheet(const std::filesystem::path& file, const std::vector<SheetRow>& rows);

/// That input under the row's name, with the row's columns as annotations. Where the input holds
/// several samples and one has the row's name, that one alone is read.
Dataset read_sample(const SheetRow& row, const ReadOptions& options, Journal& journal);

}  // namespace parcella
