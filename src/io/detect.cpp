#include <array>
#include <map>
#include <set>

#include "io/reader.hpp"
#include "io/table_file.hpp"

namespace parcella {
namespace {

/// In the order of asking. A file that no other claims is a table.
constexpr std::array kFinders = {find_anndata, find_paired_tables, find_cell_table};

fs::path existing(const fs::path& given) {
  std::error_code error;
  const fs::file_status status = fs::status(given, error);
  if (!fs::exists(status)) throw FileError(given, error.message() + "; check the path");
  if (!fs::is_directory(status) && !fs::is_regular_file(status)) {
    throw FileError(given,
                    "it is a pipe or a device, which cannot be read twice; save it to a file");
  }
  // Companions are looked for beside the path as it was given, so links are not resolved.
  const fs::path path = fs::absolute(given);
  const bool has_dots = std::find(path.begin(), path.end(), "..") != path.end();
  const fs::path plain = has_dots ? fs::canonical(path.parent_path()) / path.filename() : path;
  const fs::path normal = plain.lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

Sources detect(const fs::path& path, const ReadOptions& options) {
  return naming_file(path, [&] {
    for (const auto finder : kFinders) {
      if (Sources sources = finder(path, options); !sources.empty()) return sources;
    }
    Names names;
    for (const fs::path& entry : find_files(path, "*")) names.push_back(entry.filename().string());
    fail(
        "the folder is in no layout that Parcella reads (it holds: {}); give an instrument's "
        "output "
        "folder, the files themselves, or a sample sheet",
        list_names(names));
  });
}

/// Inputs of one name, such as a/cells.csv and b/cells.csv, are told apart by their folders.
void distinguish_names(Sources& sources) {
  std::map<std::string, std::vector<Source*>> by_name;
  for (Source& source : sources) {
    if (!source.row) by_name[source.name].push_back(&source);
  }
  for (const auto& [name, group] : by_name) {
    if (group.size() == 1) continue;
    std::vector<fs::path> folders;
    for (const Source* source : group) folders.push_back(source->path);
    const auto distinct_names = [&] {
      std::set<fs::path> names;
      for (const fs::path& folder : folders) names.insert(folder.filename());
      return names.size();
    };
    while (distinct_names() < group.size() && folders[0].has_relative_path()) {
      for (fs::path& folder : folders) folder = folder.parent_path();
    }
    for (std::size_t i = 0; i < group.size() && distinct_names() == group.size(); ++i) {
      const std::string part = folders[i].filename().string();
      group[i]->name = folders[i] == group[i]->path ? part : fmt::format("{}_{}", part, name);
    }
  }
  Names names;
  for (const Source& source : sources) names.push_back(source.name);
  make_distinct(names);
  for (std::size_t i = 0; i < sources.size(); ++i) sources[i].name = names[i];
}

}  // namespace

std::string folder_name(const fs::path& folder) {
  fs::path named = folder;
  while (matches_any(named.filename().string(),
                     {"outs", "binned_outputs", "segmented_outputs", "square_*um"})) {
    named = named.parent_path();
  }
  return named.has_filename() ? named.filename().string() : "sample";
}

Source find_source(const SheetRow& row, const ReadOptions& options) {
  Sources sources = detect(existing(row.path), options);
  if (sources.size() > 1)
    std::erase_if(sources, [&](const Source& source) { return source.name != row.sample; });
  if (sources.size() != 1) {
    throw FileError(row.path, fmt::format("it holds several samples, and none is called '{}'; give "
                                          "each its own row of the sheet, under its own name",
                                          row.sample));
  }
  sources[0].name = row.sample;
  sources[0].row = row;
  return sources[0];
}

Sources find_sources(const std::vector<fs::path>& inputs, const ReadOptions& options) {
  if (inputs.empty()) fail("there is no input; give a file, a folder or a sample sheet");
  Sources sources;
  std::set<fs::path> given;
  std::set<fs::path> found;
  for (const fs::path& input : inputs) {
    const fs::path path = existing(input);
    if (!given.insert(path).second)
      throw FileError(input, "it is given twice; give each input once");
    if (is_sample_sheet(path)) {
      for (const SheetRow& row : read_sample_sheet(path))
        sources.push_back(find_source(row, options));
      continue;
    }
    for (Source& source : detect(path, options)) {
      if (found.insert(source.path).second) sources.push_back(std::move(source));
    }
  }
  if (found.size() == 2 && sources.size() == 2 && sources[0].format == "table" &&
      sources[1].format == "table") {
    if (Sources pair = pair_tables(sources[0].path, sources[1].path, options); !pair.empty())
      return pair;
  }
  distinguish_names(sources);
  return sources;
}

}  // namespace parcella
