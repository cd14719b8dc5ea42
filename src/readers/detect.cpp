#include <array>
#include <map>
#include <set>

#include "readers/cell_table.hpp"

namespace parcella {
namespace {

constexpr std::size_t kLargeTable = 32 << 20;

/// In the order of asking. A file that no other claims is a table.
constexpr std::array kFinders = {find_xenium,    find_visium,        find_gef,
                                 find_anndata,   find_image,         find_split_tables,
                                 find_steinbock, find_paired_tables, find_cell_table};

fs::path existing(const fs::path& given) {
  std::error_code error;
  const fs::file_status status = fs::status(given, error);
  if (!fs::exists(status))
    throw FileError(given, error.message() + "; check the path",
                    static_cast<std::errc>(error.value()));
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

Sources ask_finders(const fs::path& path, const ReadOptions& options) {
  return naming_file(path, [&] {
    for (const auto finder : kFinders) {
      if (Sources sources = finder(path, options); !sources.empty()) return sources;
    }
    return Sources();
  });
}

/// A folder with one file that is a sample by itself. Several may be versions of one sample.
Sources find_main_file(const fs::path& folder, const ReadOptions& options) {
  for (const char* pattern :
       {"*.h5ad", "*.zarr", "*.zarr.zip", "*.tissue.gef", "*.gef", "*.gem", "*.gem.gz",
        "*cell_seg_data.txt*", "*transcripts.*", "*.?sv*", "*.txt*", "*.parquet", "*.*tif*"}) {
    Sources found;
    for (const fs::path& place : {folder, folder / "quantification", folder / "feature_expression",
                                  folder / "outs" / "feature_expression"}) {
      for (const fs::path& file : find_files(place, pattern)) {
        if (matches(file.filename().string(), "*mask*.*tif*")) continue;
        for (Source& source : ask_finders(file, options)) {
          if (source.format != "table" || has_coordinates(file, options))
            found.push_back(std::move(source));
        }
      }
    }
    if (found.size() == 1) return found;
    Names names;
    for (const Source& source : found) names.push_back(source.path.filename().string());
    if (!found.empty()) {
      fail(
          "it holds several inputs ({}), which may be versions of one sample; give the files that "
          "you mean",
          list_names(names));
    }
  }
  return {};
}

/// A folder of instruments' folders.
Sources find_in_subfolders(const fs::path& folder, const ReadOptions& options) {
  Sources sources;
  Names passed;
  for (const fs::path& entry : find_files(folder, "*")) {
    if (!fs::is_directory(entry)) continue;
    const Sources found = ask_finders(entry, options);
    sources.insert(sources.end(), found.begin(), found.end());
    if (found.empty()) passed.push_back(entry.filename().string());
  }
  if (!sources.empty() && !passed.empty()) {
    sources[0].omissions.push_back({"folders", passed.size(), "in no instrument's layout", passed});
  }
  return sources;
}

Sources detect(const fs::path& path, const ReadOptions& options) {
  return naming_file(path, [&] {
    for (const auto find : {ask_finders, find_in_subfolders, find_main_file}) {
      if (Sources sources = find(path, options); !sources.empty()) return sources;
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

std::string name_from_prefix(const std::string& prefix, const fs::path& folder) {
  const std::size_t first = prefix.find_first_not_of("._- ");
  if (first == std::string::npos) return folder_name(folder);
  return prefix.substr(first, prefix.find_last_not_of("._- ") + 1 - first);
}

bool is_table(const fs::path& path) {
  return matches_any(path.filename().string(),
                     {"*.[ct]sv", "*.[ct]sv.gz", "*.txt", "*.txt.gz", "*.parquet", "*.parquet.gz"});
}

std::optional<fs::path> find_table(const fs::path& folder, const std::string& stem,
                                   const ReadOptions& options) {
  const auto is_parquet = [](const fs::path& file) {
    return matches(file.filename().string(), "*.parquet*");
  };
  std::optional<fs::path> best;
  for (const fs::path& file : find_files(folder, stem + ".*")) {
    if (!is_table(file) || stem_of(file).size() != stem.size()) continue;
    // Starting Python's reader takes longer than parsing a small text.
    const bool is_better = best && is_parquet(file)
                               ? options.foreign.parquet_rows && fs::file_size(file) > kLargeTable
                               : !best || is_parquet(*best);
    if (is_better) best = file;
  }
  return best;
}

Sources find_sources(const SheetRow& row, const ReadOptions& options) {
  Sources sources = detect(existing(row.path), options);
  const auto is_other = [&](const Source& source) { return source.name != row.sample; };
  if (!std::all_of(sources.begin(), sources.end(), is_other)) std::erase_if(sources, is_other);
  for (Source& source : sources) {
    source.name = sources.size() == 1 ? row.sample : fmt::format("{}_{}", row.sample, source.name);
    source.row = row;
  }
  return sources;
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
      for (const SheetRow& row : read_sample_sheet(path)) {
        for (Source& source : find_sources(row, options)) sources.push_back(std::move(source));
      }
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
  if (sources.size() > 1 &&
      (!options.exclude_regions.empty() || fs::is_regular_file(options.mask))) {
    fail(
        "`mask` and `exclude_regions` belong to one input, and there are {}; give a sheet with the "
        "columns mask and exclude_regions",
        sources.size());
  }
  distinguish_names(sources);
  return sources;
}

}  // namespace parcella
