#include "parcella/store/staging.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "parcella/core/parallel.hpp"
#include "parcella/store/folder_lock.hpp"
#include "parcella/store/result_folder.hpp"
#include "store/own_files.hpp"
#include "store/run_json.hpp"
#include "store/workspace.hpp"

namespace parcella {
namespace {

/// Gives `path` the mode and group of what it replaces, so that nobody gains access.
void keep_access(const fs::path& earlier, const fs::path& path) {
  struct stat status{};
  if (stat(earlier.c_str(), &status) != 0 || fs::is_directory(earlier) != fs::is_directory(path))
    return;
  const bool has_group = chown(path.c_str(), static_cast<uid_t>(-1), status.st_gid) == 0;
  chmod(path.c_str(), status.st_mode & (has_group ? 07777 : 07707));
}

Names entries_of(const fs::path& folder) {
  Names names;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (!is_ignorable(entry) && entry.path().filename() != kRunFile)
      names.push_back(entry.path().filename());
  }
  return names;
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
  // A folder that is there stays, with its permissions and whatever is mounted on it.
  const fs::path parent = fs::is_directory(target_) ? target_ : target_.parent_path();
  for (fs::path folder = parent; !fs::exists(folder); folder = folder.parent_path()) {
    made_parents_.push_back(folder);
  }
  std::error_code error;
  fs::create_directories(parent, error);
  if (error) fail_to_write(target_, error);
  std::string name = parent / (std::string(kWorkspacePrefix) + "XXXXXX");
  if (mkdtemp(name.data()) == nullptr) fail_to_write(target_, {errno, std::generic_category()});
  workspace_ = name;
  path_ = workspace_ / target_.filename();
}

void Staged::replace_contents() {
  const fs::path earlier = workspace_ / (target_.filename() == "earlier" ? "older" : "earlier");
  const fs::path unfinished = workspace_ / (target_.filename() == "both" ? "either" : "both");
  fs::create_directory(earlier);
  std::vector<std::pair<fs::path, fs::path>> moves;
  if (!joins_result_) {
    // If the process is killed midway, the folder is no result, but a rerun may replace its files.
    ListedFiles both = listed_files(target_).value_or(ListedFiles());
    both.merge(listed_files(path_).value_or(ListedFiles()));
    list_files(unfinished, both);
    if (fs::exists(target_ / kRunFile)) fs::copy_file(target_ / kRunFile, earlier / kRunFile);
    keep_access(target_ / kRunFile, path_ / kRunFile);
    fs::rename(unfinished / kRunFile, target_ / kRunFile);
  }
  for (const std::string& name : entries_of(target_))
    moves.emplace_back(target_ / name, earlier / name);
  for (const std::string& name : entries_of(path_)) {
    keep_access(target_ / name, path_ / name);
    moves.emplace_back(path_ / name, target_ / name);
  }
  if (!joins_result_) moves.emplace_back(path_ / kRunFile, target_ / kRunFile);

  std::error_code error;
  auto move = moves.begin();
  for (; move != moves.end(); ++move) {
    fs::rename(move->first, move->second, error);
    if (error) break;
  }
  if (!error) return;
  std::error_code stuck;
  for (; move != moves.begin() && !stuck; --move)
    fs::rename(move[-1].second, move[-1].first, stuck);
  if (!stuck && fs::exists(earlier / kRunFile))
    fs::rename(earlier / kRunFile, target_ / kRunFile, stuck);
  if (stuck) workspace_.clear();  // It holds the only copy of the earlier result.
  fail_to_write(target_, error);
}

void Staged::finish() {
  check_interrupt();
  std::error_code error;
  if (fs::is_directory(target_)) {
    replace_contents();
  } else {
    keep_access(target_, path_);
    fs::rename(path_, target_, error);
    if (error) fail_to_write(target_, error);
  }
  made_parents_.clear();
  fs::remove_all(workspace_, error);
  if (joins_result_) add_own_files(target_);
}

StagedFolder::StagedFolder(const fs::path& target, bool force, const std::vector<fs::path>& inputs)
    : Staged(target, force, false) {
  spare_inputs(target_, inputs);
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
  if (joins_result_) return require_own(target_);
  if (!listed_files(target_)) {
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
  const Names foreign = foreign_files(target_);
  if (foreign.empty()) return;
  throw FileError(
      target_, fmt::format("replacing it would destroy files that are not part of the result ({}); "
                           "move them away, or choose another folder",
                           list_names(foreign)));
}

void StagedFolder::commit() {
  if (!joins_result_) {
    ListedFiles files;
    for (const std::string& file : files_under(path_, path_)) files[file];
    files.erase(kRunFile);
    list_files(path_, files);
  }
  const FolderLock lock(target_);
  check_target();
  finish();
}

StagedFile::StagedFile(const fs::path& target, bool force, const std::vector<fs::path>& inputs)
    : Staged(target, force, false) {
  check_target();
  spare_inputs(target_, inputs);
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
  if (joins_result_) require_own(target_);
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
