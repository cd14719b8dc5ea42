#include "cohort/results.hpp"

#include <fmt/ranges.h>

#include <set>

#include "cohort/merge.hpp"
#include "io/files.hpp"
#include "parcella/analysis/evaluate.hpp"
#include "parcella/core/chosen.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/names.hpp"
#include "parcella/io/csv_writer.hpp"
#include "parcella/methods/colors.hpp"
#include "parcella/store/reference_file.hpp"
#include "store/fingerprint.hpp"
#include "store/own_files.hpp"
#include "store/run_json.hpp"
#include "store/summary_files.hpp"
#include "workflow/cohort_report.hpp"

namespace parcella {
namespace {

constexpr std::size_t kMostMessages = 5;

class Finisher {
 public:
  Finisher(const CohortOutcome& outcome, const RunRequest& request, Journal& journal)
      : folder_(outcome.folder),
        rows_(outcome.rows),
        names_(outcome.names),
        outcomes_(outcome.samples),
        novel_(outcome.novel),
        request_(request),
        journal_(journal) {}

  void finish(bool may_be_current) {
    if (!finished().empty()) write_cohort(may_be_current);
    report_failures();
  }

 private:
  Names finished() const {
    Names names;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      if (outcomes_[row].error.empty()) names.push_back(names_[row]);
    }
    return names;
  }

  void record_samples() {
    std::size_t cells = 0;
    Names failed;
    Names warned;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const Outcome& outcome = outcomes_[row];
      cells += outcome.error.empty() ? outcome.cells : 0;
      if (!outcome.error.empty()) failed.push_back(rows_[row].sample);
      for (const std::string& warning : outcome.warnings) {
        warned.push_back(fmt::format("{}: {}", rows_[row].sample, warning));
      }
    }
    journal_.record(chosen::kCells, cells);
    journal_.record("n_samples", rows_.size() - failed.size());
    for (std::size_t i = 0; i < std::min(warned.size(), kMostMessages); ++i) {
      journal_.warn(warned[i]);
    }
    if (warned.size() > kMostMessages) {
      journal_.warn(fmt::format("status.csv has {} more warnings", warned.size() - kMostMessages));
    }
    if (!failed.empty()) journal_.warn("failed, and left out of the cohort: " + list_names(failed));

    const std::set<std::string> known(names_.begin(), names_.end());
    Names others;
    for (const fs::path& entry : find_files(folder_.result(), "*")) {
      if (!known.contains(entry.filename())) others.push_back(entry.filename());
    }
    if (others.empty()) return;
    journal_.warn("in samples/ but not in the sheet, and so left out: " + list_names(others));
  }

  Table status() const {
    Names samples, folders, states, messages;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const Outcome& outcome = outcomes_[row];
      const bool is_done = outcome.error.empty();
      samples.push_back(rows_[row].sample);
      folders.push_back(CohortFolder().result(names_[row]));
      states.emplace_back(is_done ? "done" : "failed");
      messages.push_back(is_done ? fmt::to_string(fmt::join(outcome.warnings, " | "))
                                 : outcome.error);
    }
    Table table;
    table.set("sample", samples);
    table.set("folder", folders);
    table.set("status", states);
    table.set("message", messages);
    return table;
  }

  void write_shared_files(const DomainResult& result) {
    for (const char* file :
         {kComparisonFile, kComparisonValuesFile, kEvaluationFile, kEvaluationClassesFile}) {
      if (is_own_file(folder_.root / file) && fs::remove(folder_.root / file)) {
        journal_.note(fmt::format("Removed {}, which was of the earlier result", file));
      }
    }
    const ResultContents earlier = read_result_contents(folder_.root);
    for (const auto& [name, texts] : earlier.tables) {
      const fs::path file = folder_.root / fs::path(name + ".csv").filename();
      if (!result.tables.contains(name) && is_own_file(file)) fs::remove(file);
    }
    {
      const auto stage = journal_.stage("merge");
      merge_summaries(folder_, finished());
      const auto add = [&](const std::string& name, const auto& write) {
        StagedFile file(folder_.root / name);
        write(file.path());
        file.commit();
      };
      add(kReferenceFile, [&](const fs::path& to) { write_reference(to, novel_.reference); });
      for (const auto& entry : result.tables) {
        add(entry.first + ".csv", [&](const fs::path& to) { write_csv(to, entry.second); });
      }
    }
    const auto stage = journal_.stage("write report");
    StagedFile page(folder_.root / kReportFile);
    write_file(page.path(), render_cohort_report(folder_, finished(), result,
                                                 report_content(request_, result, journal_)));
    page.commit();
  }

  void write_cohort(bool may_be_current) {
    DomainResult result{.method = kCohortMethod,
                        .domains = {.levels = novel_.reference.domains},
                        .tables = read_result_tables(folder_.reference())};
    result.tables["novel_domains"] = novel_.table;
    for (const std::string& name : std::get<Names>(novel_.table.at("domain"))) {
      if (!contains(novel_.reference.domains, name)) result.domains.levels.push_back(name);
    }
    if (!novel_.reference.colors.empty()) set_colors(result, novel_.reference.colors);
    journal_.record("novel_domains", novel_.table.rows(),
                    fmt::format("Novel domains: {}", novel_.table.rows()));
    record_samples();
    Fingerprint fingerprint;
    std::size_t written = 0;
    for (const Outcome& outcome : outcomes_) {
      fingerprint.add(outcome.result);
      written += outcome.was_written ? 1 : 0;
    }
    if (!may_be_current || !is_current(folder_.root, fingerprint.text())) {
      write_shared_files(result);
    }
    Names files = {kReferenceFile, kReportFile, kSamplesFile, kCompositionFile, kInstancesFile};
    if (fs::exists(folder_.root / kPseudobulkFile)) files.emplace_back(kPseudobulkFile);
    for (const auto& entry : result.tables) files.push_back(entry.first + ".csv");
    journal_.record("samples_written", written);
    stamp_cohort(folder_, fingerprint.text(), files, request_, result, journal_);
    StagedFile file(folder_.status());
    write_csv(file.path(), status());
    file.commit();
    journal_.note(fmt::format(
        "{} in {} ({} up to date), written to {}", counted(result.domains.levels.size(), "domain"),
        counted(finished().size(), "sample"), finished().size() - written, folder_.root.string()));
  }

  void report_failures() const {
    const std::size_t failed = rows_.size() - finished().size();
    if (failed == 0) return;
    std::string causes;
    for (std::size_t row = 0, told = 0; row < rows_.size() && told < kMostMessages; ++row) {
      if (outcomes_[row].error.empty()) continue;
      causes += fmt::format("\n  {}: {}", rows_[row].sample, outcomes_[row].error);
      ++told;
    }
    if (failed == rows_.size()) fail("every sample failed:{}", causes);
    fail("{} of {} samples failed (see {}); the others are done, and a rerun will keep them:{}",
         failed, rows_.size(), folder_.status().string(), causes);
  }

  const CohortFolder& folder_;
  const std::vector<SheetRow>& rows_;
  const Names& names_;
  const std::vector<Outcome>& outcomes_;
  const NovelDomains& novel_;
  const RunRequest& request_;
  Journal& journal_;
};

}  // namespace

void finish_cohort(const CohortOutcome& outcome, const RunRequest& request, bool may_be_current,
                   Journal& journal) {
  Finisher(outcome, request, journal).finish(may_be_current);
}

}  // namespace parcella
