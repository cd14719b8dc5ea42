#include "store/own_files.hpp"

#include <set>

#include "parcella/readers/sample_sheet.hpp"
#include "parcella/store/folder_lock.hpp"
#include "parcella/store/result_folder.hpp"
#include "store/fingerprint.hpp"
#include "store/run_json.hpp"
#include "store/workspace.hpp"

namespace parcella {
namespace {

void check_input(const fs::path& target, const fs::path& input) {
  // A link is lost with its folder, and so is the file that it points to with its own.
  const fs::path link = fs::weakly_canonical(fs::absolute(input).parent_path()) / input.filename();
  if (is_within(fs::weakly_canonical(input), target) ||
      is_within(link.lexically_normal(), target)) {
    throw FileError(
        target,
        fmt::format("replacing it would destroy the input {}; choose another output with `output`",
                    input.string()));
  }
}

/// The nearest result folder above `path`.
std::optional<fs::path> result_above(const fs::path& path) {
  for (fs::path folder = path.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (listed_files(folder)) return folder;
  }
  return std::nullopt;
}

std::string checksum_of(const fs::path& file) {
  return Fingerprint().add_input(file).text();
}

/// The files at or under `path`, relative to `result`.
Names files_at(const fs::path& path, const fs::path& result) {
  if (!fs::exists(path)) return {};
  return fs::is_directory(path) ? files_under(path, result)
                                : Names{path.lexically_relative(result)};
}

/// Those of them that the result does not list, or that have changed since.
Names others_at(const fs::path& given) {
  const fs::path path = fs::weakly_canonical(fs::absolute(given).parent_path()) / given.filename();
  const auto result = result_above(path);
  Names files = files_at(path, result.value_or(path.parent_path()));
  if (!result || files.empty()) return files;
  const ListedFiles listed = listed_files(*result).value_or(ListedFiles());
  std::erase_if(files, [&](const std::string& file) {
    const auto entry = listed.find(file);
    return entry != listed.end() &&
           (entry->second.empty() || entry->second == checksum_of(*result / file));
  });
  return files;
}

}  // namespace

bool is_ignorable(const fs::path& entry) {
  const std::string name = entry.filename().string();
  return name == ".DS_Store" || name == "Thumbs.db" || name == "desktop.ini" ||
         name.starts_with(kWorkspacePrefix);
}

Names files_under(const fs::path& folder, const fs::path& base) {
  Names files;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    if (is_ignorable(*entry)) {
      entry.disable_recursion_pending();
    } else if (entry->is_symlink() || !entry->is_directory()) {
      files.push_back(entry->path().lexically_relative(base).string());
    }
  }
  std::sort(files.begin(), files.end());
  return files;
}

Names foreign_files(const fs::path& folder) {
  Names files = files_under(folder, folder);
  std::set<fs::path> own;
  for (const std::string& file : files) {
    const fs::path result = (folder / file).parent_path();
    const auto listed = fs::path(file).filename() == kRunFile ? listed_files(result) : std::nullopt;
    if (!listed) continue;
    own.insert(result / kRunFile);
    for (const auto& entry : *listed) own.insert(result / entry.first);
  }
  std::erase_if(files, [&](const std::string& file) { return own.contains(folder / file); });
  return files;
}

bool is_own_file(const fs::path& file) {
  return fs::is_regular_file(file) && others_at(file).empty();
}

void require_own(const fs::path& path) {
  const Names others = others_at(path);
  if (others.empty()) return;
  throw FileError(
      path,
      fmt::format("replacing it would destroy files that Parcella did not write, or that were "
                  "changed since ({}); move them away, and run the command again",
                  list_names(others)),
      std::errc::file_exists);
}

void add_own_files(const fs::path& path) {
  const auto result = result_above(path);
  if (!result) return;
  const FolderLock lock(*result);
  ListedFiles listed = listed_files(*result).value_or(ListedFiles());
  for (const std::string& file : files_at(path, *result))
    listed[file] = checksum_of(*result / file);
  list_files(*result, listed);
}

void spare_inputs(const fs::path& target, const std::vector<fs::path>& inputs) {
  for (const fs::path& input : inputs) {
    if (input.empty() || !fs::exists(target)) continue;
    if (is_sample_sheet(input)) {
      for (const SheetRow& row : read_sample_sheet(input, false)) check_input(target, row.path);
    }
    check_input(target, input);
  }
}

}  // namespace parcella
