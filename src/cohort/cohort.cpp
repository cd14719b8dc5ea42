#include "parcella/cohort/cohort.hpp"

#include <bit>

#include "cohort/dispatch.hpp"
#include "cohort/reference.hpp"
#include "cohort/results.hpp"
#include "parcella/report/report.hpp"
#include "parcella/store/reference_file.hpp"
#include "store/fingerprint.hpp"
#include "store/own_files.hpp"
#include "store/summary_files.hpp"

namespace parcella {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostMaps = 100;
constexpr std::size_t kCellsInMaps = 500'000;

class CohortRun {
 public:
  CohortRun(const CohortOptions& options, Journal& journal, const Invocation& call)
      : options_(options),
        call_(call),
        journal_(journal),
        folder_{options.output.folder},
        request_{call.arguments, {options.sheet}, options.read, settings_of(options)},
        rows_(read_sample_sheet(options.sheet, false)),
        names_(sample_folder_names(rows_)) {}

  void run(const StartWorkers& start_workers) {
    check_inputs();
    if (is_cohort_folder(folder_.root)) check_earlier_run();
    const CohortLease lease(folder_, options_.output.force, request_, inputs());
    shared_ = split_shared_inputs(rows_, names_, folder_, request_.read, journal_);
    auto dispatcher =
        std::make_unique<Dispatcher>(options_, rows_.size(), start_workers, journal_, call_);
    const auto draw = [&](std::span<const Index> rows, const Task& like) {
      std::vector<Task> tasks;
      for (const Index row : rows) tasks.push_back(task_for(row, like));
      return dispatcher->run(std::move(tasks), "draw");
    };
    provide_reference(options_, folder_, rows_, names_, draw, journal_);
    const bool was_finished = fs::exists(folder_.status());
    if (was_finished) fs::rename(folder_.status(), folder_.earlier_status());
    plan_labelling();
    outcomes_ = dispatcher->run(tasks_, "label samples");
    const auto is_unusable = [](const Outcome& outcome) { return outcome.is_bad_sample; };
    if (was_finished && std::all_of(outcomes_.begin(), outcomes_.end(), is_unusable)) {
      fs::rename(folder_.earlier_status(), folder_.status());  // Nothing has changed.
    }
    fs::remove(folder_.earlier_status());
    NovelDomains novel = name_discoveries(*dispatcher);
    dispatcher.reset();
    finish_cohort({folder_, rows_, names_, std::move(outcomes_), std::move(novel)}, request_,
                  was_finished && !options_.output.force, journal_);
  }

 private:
  void check_inputs() const {
    const auto is_there = [](const SheetRow& row) { return fs::exists(row.path); };
    if (std::any_of(rows_.begin(), rows_.end(), is_there)) return;
    throw FileError(options_.sheet,
                    fmt::format("none of its inputs is there, such as {}; check the paths, and "
                                "that their drive is mounted",
                                rows_.front().path.string()),
                    std::errc::no_such_file_or_directory);
  }

  /// Refuses, before anything changes, to resume over what is not this study's or not Parcella's.
  void check_earlier_run() const {
    for (const char* file : {kReferenceFile, kReportFile, kSamplesFile, kCompositionFile,
                             kInstancesFile, kPseudobulkFile, "novel_domains.csv", "status.csv"}) {
      spare_inputs(fs::weakly_canonical(folder_.root / file), {options_.sheet});
      require_own(folder_.root / file);
    }
    const auto is_known = [&](const std::string& name) { return fs::exists(folder_.result(name)); };
    if (options_.output.force || !fs::exists(folder_.root / kReferenceFile) ||
        std::any_of(names_.begin(), names_.end(), is_known))
      return;
    throw FileError(folder_.root,
                    "it holds a cohort that has none of the sheet's samples; choose another folder "
                    "with `output`, or replace it with `force`",
                    std::errc::file_exists);
  }

  std::vector<fs::path> inputs() const {
    std::vector<fs::path> paths = {options_.sheet, options_.reference};
    for (const SheetRow& row : rows_) paths.push_back(row.path);
    return paths;
  }

  Task task_for(std::size_t row, Task task) const {
    task.row = rows_[row];
    task.name = names_[row];
    task.input = shared_[row];
    return task;
  }

  void plan_labelling() {
    Task like;
    like.reference = Fingerprint().add_reference(folder_.reference() / kReferenceFile).text();
    for (std::size_t row = 0; row < rows_.size(); ++row) tasks_.push_back(task_for(row, like));
    const auto mapped = spread_over_groups(rows_, kMostMaps);
    // A power of two, so that the previews seldom have to be drawn again as a cohort grows.
    const std::size_t cells = std::bit_floor(kCellsInMaps / mapped.size());
    for (const Index row : mapped) tasks_[row].preview_cells = cells;
  }

  /// Matches the samples' discoveries, and writes the samples that were waiting for their names.
  NovelDomains name_discoveries(Dispatcher& dispatcher) {
    auto waiting = first_indices(rows_.size());
    std::erase_if(waiting, [&](Index row) {
      return !outcomes_[row].error.empty() || outcomes_[row].discoveries == 0;
    });
    std::sort(waiting.begin(), waiting.end(),
              [&](Index a, Index b) { return names_[a] < names_[b]; });
    std::vector<std::pair<Index, std::size_t>> places;
    for (const Index row : waiting) {
      for (std::size_t i = 0; i < outcomes_[row].discoveries; ++i) places.emplace_back(row, i);
    }
    const auto load = [&](std::size_t discovery) {
      const auto [row, position] = places[discovery];
      return read_extension(folder_.extension(names_[row])).discoveries.at(position);
    };
    NovelDomains novel =
        match_discoveries(read_reference(folder_.reference()), places.size(), load, journal_);
    std::vector<Task> tasks;
    auto name = novel.names.begin();
    for (const Index row : waiting) {
      Task& task = tasks.emplace_back(tasks_[row]);
      task.labels = outcomes_[row].labels;
      task.novel_names.assign(name, name + outcomes_[row].discoveries);
      name += outcomes_[row].discoveries;
    }
    const auto named = dispatcher.run(std::move(tasks), "name novel domains");
    for (std::size_t i = 0; i < waiting.size(); ++i) outcomes_[waiting[i]] = named[i];
    return novel;
  }

  const CohortOptions& options_;
  const Invocation& call_;
  Journal& journal_;
  const CohortFolder folder_;
  const RunRequest request_;
  const std::vector<SheetRow> rows_;
  const Names names_;
  std::vector<SharedInput> shared_;
  std::vector<Task> tasks_;
  std::vector<Outcome> outcomes_;
};

}  // namespace

void run_cohort(const CohortOptions& options, Journal& journal, const StartWorkers& start_workers,
                const Invocation& call) {
  check_options(options, start_workers != nullptr);
  CohortOptions own = options;
  own.read.foreign = call.foreign;
  CohortRun(own, journal, call).run(start_workers);
}

}  // namespace parcella
