#include "parcella/store/staging.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <set>

#include "io/files.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/readers/sample_sheet.hpp"
#include "parcella/store/result_folder.hpp"
#include "store/run_json.hpp"
#include "store/workspace.hpp"

namespace parcella {
namespace {

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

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

void check_inputs(const fs::path& target, const std::vector<fs::path>& inputs) {
  for (const fs::path& input : inputs) {
    if (input.empty() || !fs::exists(target)) continue;
    if (is_sample_sheet(input)) {
      for (const SheetRow& row : read_sample_sheet(input, false)) check_input(target, row.path);
    }
    check_input(target, input);
  }
}

/// What file managers leave behind, and the remains of a run that was killed.
bool is_ignorable(const fs::path& entry) {
  const std::string name = entry.filename().string();
  return name == ".DS_Store" || name == "Thumbs.db" || name == "desktop.ini" ||
         name.starts_with(kWorkspacePrefix);
}

/// The files under `folder`, relative to `base`.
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

/// The nearest result folder above `path`.
std::optional<fs::path> result_above(const fs::path& path) {
  for (fs::path folder = path.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (listed_files(folder)) return folder;
  }
  return std::nullopt;
}

/// The files under `folder` that no run.json lists, be it one inside or that of `outer`.
Names foreign_files(const fs::path& folder, const std::optional<fs::path>& outer) {
  Names files = files_under(folder, folder);
  std::set<fs::path> own;
  const auto add_listed = [&](const fs::path& result) {
    const auto listed = listed_files(result);
    if (!listed) return;
    own.insert(result / kRunFile);
    for (const std::string& file : *listed) own.insert(result / file);
  };
  if (outer) add_listed(*outer);
  for (const std::string& file : files) {
    if (fs::path(file).filename() == kRunFile) add_listed((folder / file).parent_path());
  }
  std::erase_if(files, [&](const std::string& file) { return own.contains(folder / file); });
  return files;
}

/// Two commands may add their files to one result at the same time.
void add_to_list(const fs::path& result, const Names& added) {
  const int descriptor = ::open(result.c_str(), O_RDONLY | O_CLOEXEC);
  const std::shared_ptr<void> unlock(nullptr, [descriptor](void*) { ::close(descriptor); });
  flock(descriptor, LOCK_EX);
  const Names listed = listed_files(result).value_or(Names());
  std::set<std::string> files(listed.begin(), listed.end());
  files.insert(added.begin(), added.end());
  if (files.size() != listed.size()) list_files(result, {files.begin(), files.end()});
}

}  // namespace

Staged::Staged(const fs::path& target, bool force, bool joins_result)
    : force_(force), joins_result_(joins_result) {
  if (target.empty()) fail("the output's name is empty; give one with `output`");
  std::error_code error;
  target_ = fs::weakly_canonical(fs::absolute(target), error);
  if (error) fail_to_write(target, error);
  if (!target_.has_filename()) target_ = target_.parent_path();
}

Staged::~Staged() {
  std::error_code ignored;
  if (!workspace_.empty()) fs::remove_all(workspace_, ignored);
  for (const fs::path& folder : made_parents_) fs::remove(folder, ignored);
}

void Staged::make_workspace() {
  for (fs::path folder = target_.parent_path(); !fs::exists(folder);
       folder = folder.parent_path()) {
    made_parents_.push_back(folder);
  }
  std::error_code error;
  fs::create_directories(target_.parent_path(), error);
  if (error) fail_to_write(target_, error);
  std::string name = target_.parent_path() / (std::string(kWorkspacePrefix) + "XXXXXX");
  if (mkdtemp(name.data()) == nullptr) fail_to_write(target_, {errno, std::generic_category()});
  workspace_ = name;
  path_ = workspace_ / target_.filename();
}

void Staged::finish() {
  check_interrupt();
  const bool is_folder = fs::is_directory(path_);
  const fs::path earlier = workspace_ / (target_.filename() == "earlier" ? "older" : "earlier");
  std::error_code error;
  // A file is replaced in one step, but a folder must first make way.
  if (is_folder && fs::exists(target_)) fs::rename(target_, earlier, error);
  if (!error) fs::rename(path_, target_, error);
  if (error) {
    std::error_code stuck;
    if (fs::exists(earlier)) fs::rename(earlier, target_, stuck);
    if (stuck) workspace_.clear();  // It holds the only copy of the earlier result.
    fail_to_write(target_, error);
  }
  made_parents_.clear();
  fs::remove_all(workspace_, error);
  if (const auto result = joins_result_ ? result_above(target_) : std::nullopt) {
    add_to_list(*result, is_folder ? files_under(target_, *result)
                                   : Names{target_.lexically_relative(*result).string()});
  }
}

StagedFolder::StagedFolder(const fs::path& target, bool force, const std::vector<fs::path>& inputs)
    : Staged(target, force, false) {
  check_inputs(target_, inputs);
  check_target();
  make_workspace();
  fs::create_directory(path_);
}

StagedFolder::StagedFolder(const fs::path& target) : Staged(target, true, true) {
  check_target();
  make_workspace();
  fs::create_directory(path_);
}

void StagedFolder::check_target() const {
  if (!fs::exists(target_)) return;
  if (!fs::is_directory(target_))
    throw FileError(target_,
                    "it is a file, and the output is a folder; choose another with `output`");
  std::error_code no_current_folder;
  if (is_within(fs::current_path(no_current_folder), target_)) {
    throw FileError(
        target_,
        "it holds the current folder, so it cannot be replaced; name a new folder with `output`");
  }
  if (!joins_result_ && !listed_files(target_)) {
    if (std::all_of(fs::directory_iterator(target_), {},
                    [](auto& entry) { return is_ignorable(entry); }))
      return;
    throw FileError(target_,
                    "it exists and is not a Parcella result, so it is never replaced; name a new "
                    "or empty folder with `output`");
  }
  if (!force_) {
    throw FileError(target_,
                    "it already holds a result; replace it with `force`, or choose another folder "
                    "with `output`",
                    std::errc::file_exists);
  }
  const Names foreign =
      foreign_files(target_, joins_result_ ? result_above(target_) : std::nullopt);
  if (foreign.empty()) return;
  throw FileError(
      target_, fmt::format("replacing it would destroy files that are not part of the result ({}); "
                           "move them away, or choose another folder",
                           list_names(foreign)));
}

void StagedFolder::commit() {
  if (!joins_result_) {
    Names files = files_under(path_, path_);
    std::erase(files, kRunFile);
    list_files(path_, files);
  }
  check_target();
  finish();
}

StagedFile::StagedFile(const fs::path& target, bool force, const std::vector<fs::path>& inputs)
    : Staged(target, force, false) {
  check_target();
  check_inputs(target_, inputs);
  make_workspace();
}

StagedFile::StagedFile(const fs::path& target) : Staged(target, true, true) {
  check_target();
  make_workspace();
}

void StagedFile::check_target() const {
  if (!fs::exists(target_)) return;
  if (!fs::is_regular_file(target_))
    throw FileError(target_,
                    "it is not a file, and the output is one; choose another with `output`");
  if (!force_)
    throw FileError(
        target_, "it already exists; replace it with `force`, or choose another name with `output`",
        std::errc::file_exists);
}

void StagedFile::commit() {
  check_target();
  finish();
}

}  // namespace parcella
