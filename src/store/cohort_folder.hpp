#pragma once

#include <filesystem>
#include <memory>

#include "parcella/core/names.hpp"
#include "parcella/readers/sample_sheet.hpp"
#include "parcella/store/folder_lock.hpp"
#include "parcella/store/result_folder.hpp"
#include "parcella/store/staging.hpp"

namespace parcella {

inline constexpr const char* kCohortMethod = "cohort";

/// Where a cohort keeps what. Each folder of one sample appears whole or not at all, and has the
/// fingerprint of what it was made from. `name` is one of `sample_folder_names`.
struct CohortFolder {
  using Path = std::filesystem::path;
  Path root;

  Path result(const std::string& name = {}) const { return root / "samples" / name; }
  Path labels(const std::string& name = {}) const { return root / "work/labels" / name; }
  Path summary(const std::string& name = {}) const { return root / "work/summaries" / name; }
  /// The sample's cells out of a file that it shares with others. Kept while a run lasts.
  Path part(const std::string& name) const { return parts() / (name + ".h5ad"); }
  Path parts() const { return root / "work/parts"; }
  /// What is drawn of the sample for the reference. Kept while a run lasts.
  Path piece(const std::string& name) const { return pieces() / (name + ".h5ad"); }
  Path pieces() const { return root / "work/pieces"; }
  Path extension(const std::string& name) const { return labels(name) / "extension.h5"; }
  /// Some of the sample's cells, with the annotations `domain` and `confidence`, for the report.
  Path preview(const std::string& name) const { return summary(name) / "preview.h5ad"; }
  /// The reference that the samples are labelled by, which lacks the novel domains.
  Path reference() const { return root / "work/reference"; }
  /// Written last, and there only while no run is unfinished.
  Path status() const { return root / "status.csv"; }
  /// Where that waits until it is known whether a rerun changes anything.
  Path earlier_status() const { return root / "work/status.csv"; }
};

bool is_cohort_folder(const std::filesystem::path& folder);

/// Throws InputError unless the last run on the cohort's folder came to its end.
void require_finished(const CohortFolder& folder);

/// The folder names of the samples that the last run finished. Throws as `require_finished` does.
Names finished_samples(const CohortFolder& folder);

/// A cohort's folder while one run has it to itself. What killed processes left unfinished is
/// removed at both ends, and so is a new folder in which no sample was labelled.
class CohortLease {
 public:
  /// `force` allows replacing a result that is no cohort's.
  CohortLease(CohortFolder folder, bool force, const RunRequest& request,
              const std::vector<std::filesystem::path>& inputs);
  CohortLease(const CohortLease&) = delete;
  CohortLease& operator=(const CohortLease&) = delete;
  ~CohortLease();

 private:
  void remove_unfinished() const;

  CohortFolder folder_;
  bool existed_;
  bool is_new_;
  std::optional<FolderLock> run_lock_;     ///< Against a second run, which is refused.
  std::optional<FolderLock> folder_lock_;  ///< Against other commands, which wait.
};

/// Each sample's own name where that is safe on every file system, and else a part of it with a
/// checksum. No two are alike, and adding samples does not swap them.
Names sample_folder_names(const std::vector<SheetRow>& rows);

/// Whether `folder` was made with that fingerprint, and still has all its files.
bool is_current(const std::filesystem::path& folder, const std::string& fingerprint);

/// Writes run.json with the fingerprint, and commits.
void commit_with_fingerprint(StagedFolder& folder, const std::string& fingerprint,
                             const RunRequest& request, const DomainResult& result,
                             Journal journal);

/// Replaces the cohort's own run.json. `own_files` are those that the fingerprint stands for.
void stamp_cohort(const CohortFolder& folder, const std::string& fingerprint,
                  const Names& own_files, const RunRequest& request, const DomainResult& result,
                  Journal journal);

/// Adds to `journal` the choices and warnings of a run, less its fingerprint and its thread count.
void copy_findings(const RunRecord& run, Journal& journal);

}  // namespace parcella
