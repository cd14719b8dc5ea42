#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "parcella/core/names.hpp"
#include "parcella/core/table.hpp"

namespace parcella {

/// Files relative to a result folder, each with its checksum or an empty text.
using ListedFiles = std::map<std::string, std::string>;

/// The files that Parcella wrote. Nothing if `folder` is no result folder.
std::optional<ListedFiles> listed_files(const std::filesystem::path& folder);
/// Lists `files` in the folder's run.json, which is made if there is none.
void list_files(const std::filesystem::path& folder, const ListedFiles& files);

/// What a result consists of, as run.json says.
struct ResultContents {
  Names domains;
  Names columns;
  Names embeddings;
  std::map<std::string, Names> tables;  ///< With the columns that hold text.
  /// Of the domains and of cells.csv, as they were written. Empty in the first release's folders.
  std::string labels_checksum;
  std::string cells_checksum;
};
ResultContents read_result_contents(const std::filesystem::path& folder);

/// The tables that run.json names, as far as their files are there.
std::map<std::string, Table> read_result_tables(const std::filesystem::path& folder);

}  // namespace parcella
