#include "store/cohort_folder.hpp"

#include <cctype>
#include <set>

#include "io/files.hpp"
#include "parcella/io/csv_writer.hpp"
#include "store/fingerprint.hpp"
#include "store/run_json.hpp"
#include "store/workspace.hpp"

namespace parcella {
namespace {

constexpr Key<std::string> kFingerprint{"fingerprint"};
/// Unlike run.json's list of files, it lacks those that other commands add and a user may delete.
constexpr Key<Names> kOwnFiles{"own_files"};

std::optional<RunRecord> find_run(const fs::path& folder) {
  if (!fs::exists(folder / kRunFile)) return std::nullopt;
  try {
    return read_run_json(folder);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// Without '~', which is left to mark the names that had to change.
std::string plain_part(std::string name) {
  constexpr std::size_t kLongest = 100;
  name.resize(std::min(name.size(), kLongest));
  for (std::size_t at = 0; at < name.size(); ++at) {
    const auto letter = static_cast<unsigned char>(name[at]);
    const bool is_inner = at > 0 && at + 1 < name.size();
    const bool is_safe = (letter < 0x80 && std::isalnum(letter) != 0) ||
                         (is_inner && std::string_view(" +-.").find(name[at]) != name.npos);
    if (!is_safe) name[at] = '_';
  }
  return name;
}

}  // namespace

bool is_cohort_folder(const fs::path& folder) {
  const auto run = find_run(folder);
  return run && run->method == kCohortMethod;
}

void require_finished(const CohortFolder& folder) {
  if (fs::exists(folder.status())) return;
  throw FileError(folder.root,
                  "the cohort is unfinished; run `parcella cohort` again to resume it");
}

Names finished_samples(const CohortFolder& folder) {
  require_finished(folder);
  const Table status = read_csv(folder.status(), {"folder", "status"});
  Names names;
  for (std::size_t row = 0; row < status.rows(); ++row) {
    if (std::get<Names>(status.at("status"))[row] != "done") continue;
    names.push_back(fs::path(std::get<Names>(status.at("folder"))[row]).filename());
  }
  return names;
}

CohortLease::CohortLease(CohortFolder folder, bool force, const RunRequest& request,
                         const std::vector<fs::path>& inputs)
    : folder_(std::move(folder)),
      existed_(fs::exists(folder_.root)),
      is_new_(!is_cohort_folder(folder_.root)) {
  if (is_new_) {
    StagedFolder fresh(folder_.root, force, inputs);
    write_run_json(fresh.path(), request, {.method = kCohortMethod}, {});
    fresh.commit();
  }
  fs::create_directories(folder_.result());
  run_lock_.emplace(folder_.result(),
                    "another run is writing to it; wait for that one, or stop it");
  folder_lock_.emplace(folder_.root);
  remove_unfinished();
  for (const fs::path& part :
       {folder_.labels(), folder_.summary(), folder_.pieces(), folder_.parts()}) {
    fs::create_directories(part);
  }
}

CohortLease::~CohortLease() {
  remove_unfinished();
  std::error_code ignored;
  if (!is_new_ || !fs::is_empty(folder_.labels(), ignored)) return;
  fs::remove_all(folder_.reference().parent_path(), ignored);
  fs::remove(folder_.result(), ignored);
  fs::remove(folder_.root / kRunFile, ignored);
  if (!existed_) fs::remove(folder_.root, ignored);
}

void CohortLease::remove_unfinished() const {
  std::error_code ignored;
  fs::remove_all(folder_.pieces(), ignored);
  fs::remove_all(folder_.parts(), ignored);
  std::vector<fs::path> workspaces;
  for (fs::recursive_directory_iterator entry(folder_.root, ignored), end; entry != end;
       entry.increment(ignored)) {
    if (!entry->path().filename().string().starts_with(kWorkspacePrefix)) continue;
    workspaces.push_back(entry->path());
    entry.disable_recursion_pending();
  }
  for (const fs::path& workspace : workspaces) {
    // A cluster's worker may outlive its run, and must not commit a folder that is half removed.
    const fs::path moved = workspace.string() + "-";
    fs::rename(workspace, moved, ignored);
    fs::remove_all(moved, ignored);
  }
}

Names sample_folder_names(const std::vector<SheetRow>& rows) {
  std::multiset<std::string> uses;
  for (const SheetRow& row : rows) uses.insert(lower_case(row.sample));
  Names names;
  std::set<std::string> taken;
  for (const SheetRow& row : rows) {
    std::string name = plain_part(row.sample);
    if (name != row.sample || uses.count(lower_case(name)) > 1) {
      name += fmt::format("~{}", Fingerprint().add(row.sample).text());
    }
    if (!taken.insert(lower_case(name)).second) {
      fail("the sample '{}' would share its folder with another; rename it", row.sample);
    }
    names.push_back(std::move(name));
  }
  return names;
}

bool is_current(const fs::path& folder, const std::string& fingerprint) {
  const auto run = find_run(folder);
  if (!run || run->choices[kFingerprint] != fingerprint) return false;
  const Names files = run->choices[kOwnFiles].value_or(Names());
  return std::all_of(files.begin(), files.end(),
                     [&](const auto& file) { return fs::exists(folder / file); });
}

void commit_with_fingerprint(StagedFolder& folder, const std::string& fingerprint,
                             const RunRequest& request, const DomainResult& result,
                             Journal journal) {
  Names files;
  for (const fs::path& file : find_files(folder.path(), "*")) files.push_back(file.filename());
  std::erase(files, kRunFile);
  journal.record(kOwnFiles, files);
  journal.record(kFingerprint, fingerprint);
  write_run_json(folder.path(), request, result, journal);
  folder.commit();
}

void stamp_cohort(const CohortFolder& folder, const std::string& fingerprint,
                  const Names& own_files, const RunRequest& request, const DomainResult& result,
                  Journal journal) {
  journal.record(kOwnFiles, own_files);
  journal.record(kFingerprint, fingerprint);
  const ListedFiles files = listed_files(folder.root).value_or(ListedFiles());
  StagedFile file(folder.root / kRunFile, true);
  write_run_json(file.path().parent_path(), request, result, journal);
  list_files(file.path().parent_path(), files);
  file.commit();
}

void copy_findings(const RunRecord& run, Journal& journal) {
  for (const auto& [key, value] : run.choices) {
    if (key != kFingerprint.name && key != kOwnFiles.name && key != "threads")
      journal.record(key, value);
  }
  for (const std::string& warning : run.warnings) journal.warn(warning);
}

}  // namespace parcella
