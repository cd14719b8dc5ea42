#include <fmt/ranges.h>

#include <bit>
#include <set>

#include "cli/cohort_reference.hpp"
#include "cli/cohort_report.hpp"
#include "cli/commands.hpp"
#include "cli/read_options.hpp"
#include "io/cohort_merge.hpp"
#include "io/fingerprint.hpp"
#include "io/run_json.hpp"
#include "io/summary_files.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/io/csv_writer.hpp"
#include "parcella/io/reference_file.hpp"

namespace parcella::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kMostWorkers = 1024;
constexpr int kLeastDraw = 1000;
constexpr std::size_t kMostMaps = 100;
constexpr std::size_t kCellsInMaps = 500'000;
constexpr std::size_t kMostMessages = 5;

void check_settings(const CohortSettings& settings, const Host& host) {
  for (const std::string& output : settings.outputs) {
    find_choice(MethodSettings().outputs, output, "--outputs");
  }
  if (settings.workers.value_or(0) < 0 || settings.workers > kMostWorkers) {
    fail("--workers is {}; give 0 to {}", settings.workers.value_or(0), kMostWorkers);
  }
  if (settings.workers && !settings.scheduler.empty()) {
    fail("a scheduler brings its own workers; leave out --workers or --scheduler");
  }
  if (!host.start_workers && (settings.workers > 0 || !settings.scheduler.empty())) {
    fail(
        "workers need Dask, which comes with Parcella's Python package; install that with "
        "`pip install .`, or leave out --workers and --scheduler");
  }
  if (settings.draw_size < kLeastDraw) {
    fail("--draw-size is {}; give {} or more", settings.draw_size, kLeastDraw);
  }
  if (settings.reference.empty()) return;
  if (settings.n_domains) fail("a reference has its own domains; leave out -k or --reference");
  read_reference(settings.reference);
  const fs::path given = fs::canonical(settings.reference);
  const fs::path folder = fs::is_directory(given) ? given : given.parent_path();
  if (fs::exists(settings.output) && fs::equivalent(folder, settings.output)) {
    fail("the run would replace its own --reference; copy that elsewhere, or choose another -o");
  }
}

class CohortRun {
 public:
  CohortRun(const CohortSettings& settings, const Invocation& call)
      : settings_(settings),
        call_(call),
        journal_(call.journal),
        folder_{settings.output},
        request_(run_request({settings.sheet}, settings.read, call)),
        rows_(read_sample_sheet(settings.sheet, false)),
        names_(sample_folder_names(rows_)),
        lease_(folder_, settings.force, request_, inputs()) {}

  void run() {
    start_workers();
    const auto draw = [&](std::span<const Index> rows, const Task& like) {
      std::vector<Task> tasks;
      for (const Index row : rows) tasks.push_back(task_for(row, like));
      return dispatch(tasks, "draw");
    };
    provide_reference(settings_, folder_, rows_, names_, draw, journal_);
    const bool was_finished = fs::remove(folder_.status());
    for (const fs::path& work : {folder_.labels(), folder_.summary()}) {
      if (settings_.force) fs::remove_all(work);
      fs::create_directories(work);
    }
    plan_labelling();
    outcomes_ = dispatch(tasks_, "label samples");
    const NovelDomains novel = name_discoveries();
    workers_.reset();
    if (!finished().empty()) write_cohort(novel, was_finished && !settings_.force);
    report_failures();
  }

 private:
  std::vector<fs::path> inputs() const {
    std::vector<fs::path> paths = {settings_.sheet, settings_.reference};
    for (const SheetRow& row : rows_) paths.push_back(row.path);
    return paths;
  }

  void start_workers() {
    if (!call_.host.start_workers || settings_.workers == 0) return;
    int threads = 0;
    for (const auto& [name, value] : call_.settings) {
      if (name == "threads") threads = static_cast<int>(std::get<std::int64_t>(value));
    }
    WorkerRequest request{settings_.scheduler};
    if (request.scheduler.empty()) {
      if (threads == 0) threads = available_threads();
      // Each worker holds a sample, so a large machine gets more threads rather than more workers.
      const int usual = std::min(threads, std::max(4, threads / 4));
      request.count = std::min<int>(settings_.workers.value_or(usual), std::ssize(rows_));
      threads /= request.count;
      journal_.note(fmt::format("Workers: {} (--workers overrides this)", request.count));
    }
    threads_per_task_ = std::max(threads, 1);
    const auto stage = journal_.stage("start workers");
    workers_ = call_.host.start_workers(request);
  }

  Task task_for(std::size_t row, Task task) const {
    task.arguments = call_.arguments;
    task.directory = fs::current_path();
    task.threads = threads_per_task_;
    task.row = rows_[row];
    task.name = names_[row];
    return task;
  }

  std::vector<Outcome> dispatch(const std::vector<Task>& tasks, const char* stage) {
    if (tasks.empty()) return {};
    return run_tasks(tasks, workers_.get(), call_.host.readers, journal_.stage(stage));
  }

  void plan_labelling() {
    const Task like{.reference =
                        Fingerprint().add_reference(folder_.reference() / kReferenceFile).text()};
    for (std::size_t row = 0; row < rows_.size(); ++row) tasks_.push_back(task_for(row, like));
    const auto mapped = spread_over_groups(rows_, kMostMaps);
    // A power of two, so that the previews seldom have to be drawn again as a cohort grows.
    const std::size_t cells = std::bit_floor(kCellsInMaps / mapped.size());
    for (const Index row : mapped) tasks_[row].preview_cells = cells;
  }

  /// Matches the samples' discoveries, and writes the samples that were waiting for their names.
  NovelDomains name_discoveries() {
    auto waiting = first_indices(rows_.size());
    std::erase_if(waiting, [&](Index row) {
      return !outcomes_[row].error.empty() || outcomes_[row].discoveries == 0;
    });
    std::sort(waiting.begin(), waiting.end(),
              [&](Index a, Index b) { return names_[a] < names_[b]; });
    std::vector<Discovery> discoveries;
    for (const Index row : waiting) {
      for (Discovery& found : read_extension(folder_.extension(names_[row])).discoveries) {
        discoveries.push_back(std::move(found));
      }
    }
    NovelDomains novel = match_discoveries(read_reference(folder_.reference()), discoveries);
    std::vector<Task> tasks;
    auto name = novel.names.begin();
    for (const Index row : waiting) {
      Task& task = tasks.emplace_back(tasks_[row]);
      task.labels = outcomes_[row].labels;
      task.novel_names.assign(name, name + outcomes_[row].discoveries);
      name += outcomes_[row].discoveries;
    }
    const auto named = dispatch(tasks, "name novel domains");
    for (std::size_t i = 0; i < waiting.size(); ++i) outcomes_[waiting[i]] = named[i];
    return novel;
  }

  Names finished() const {
    Names names;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      if (outcomes_[row].error.empty()) names.push_back(names_[row]);
    }
    return names;
  }

  void tell_of_samples() {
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
    journal_.record("n_cells", cells);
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

  void write_shared_files(const NovelDomains& novel, const DomainResult& result) {
    for (const char* file : {kComparisonFile, kComparisonValuesFile}) {
      if (fs::remove(folder_.root / file)) {
        journal_.note(fmt::format("Removed {}, which was of the earlier result", file));
      }
    }
    const ResultContents earlier = read_result_contents(folder_.root);
    for (const auto& [name, texts] : earlier.tables) {
      if (!result.tables.contains(name))
        fs::remove(folder_.root / fs::path(name + ".csv").filename());
    }
    {
      const auto stage = journal_.stage("merge");
      merge_summaries(folder_, finished());
      const auto add = [&](const std::string& name, const auto& write) {
        StagedFile file(folder_.root / name);
        write(file.path());
        file.commit();
      };
      add(kReferenceFile, [&](const fs::path& to) { write_reference(to, novel.reference); });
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

  void write_cohort(const NovelDomains& novel, bool may_be_current) {
    DomainResult result{.method = kCohortMethod,
                        .domains = {.levels = novel.reference.domains},
                        .tables = read_result_tables(folder_.reference())};
    result.tables["novel_domains"] = novel.table;
    journal_.record("novel_domains", novel.table.rows(),
                    fmt::format("Novel domains: {}", novel.table.rows()));
    tell_of_samples();
    Fingerprint fingerprint;
    std::size_t written = 0;
    for (const Outcome& outcome : outcomes_) {
      fingerprint.add(outcome.result);
      written += outcome.was_written ? 1 : 0;
    }
    if (!may_be_current || !is_current(folder_.root, fingerprint.text())) {
      write_shared_files(novel, result);
    }
    Names files = {kReferenceFile, kReportFile, kSamplesFile, kCompositionFile, kInstancesFile};
    if (fs::exists(folder_.root / kPseudobulkFile)) files.emplace_back(kPseudobulkFile);
    for (const auto& entry : result.tables) files.push_back(entry.first + ".csv");
    journal_.record("samples_written", written);
    seal_cohort(folder_, fingerprint.text(), files, request_, result, journal_);
    StagedFile file(folder_.status());
    write_csv(file.path(), status());
    file.commit();
    journal_.note(fmt::format("{} domains in {} samples ({} were up to date), written to {}",
                              result.domains.levels.size(), finished().size(),
                              finished().size() - written, settings_.output));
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

  const CohortSettings& settings_;
  const Invocation& call_;
  Journal& journal_;
  const CohortFolder folder_;
  const RunRequest request_;
  const std::vector<SheetRow> rows_;
  const Names names_;
  const CohortLease lease_;
  std::unique_ptr<Workers> workers_;  // After the lease, so that they stop before it cleans up.
  int threads_per_task_ = 1;
  std::vector<Task> tasks_;
  std::vector<Outcome> outcomes_;
};

}  // namespace

Command cohort_options(CohortSettings& settings) {
  settings.outputs = {"cells", "h5ad", "report"};
  Command command{kCohortMethod, "Label many samples alike, a few at a time, and resume"};
  command.add({
      {"sheet", &settings.sheet, "A table with the columns sample and path", Need::required},
      {"-o,--output", &settings.output, "The folder to write, or to resume", Need::required},
      {"--reference", &settings.reference,
       "A reference file or result folder. By default one is fitted on a draw of the samples"},
      {"-k,--n-domains", &settings.n_domains,
       "The domains of that reference, to which novel ones are added. By default from the data"},
      {"--draw-size", &settings.draw_size, "The most cells to fit that reference on"},
      {"--outputs", &settings.outputs, "Which files each sample gets, of cells,h5ad,report"},
      {"--workers", &settings.workers, "Dask workers to start on this machine; 0 to use no Dask"},
      {"--scheduler", &settings.scheduler, "The address of a Dask scheduler to use instead"},
      {"--force", &settings.force, "Draw a new reference, and do every sample again"},
  });
  command.add(read_options(settings.read), "Reading");
  command.add(tissue_options(settings.tissue), "Features and neighbours");
  command.add(extension_options(settings.extension), "Extension");
  return command;
}

Command cohort_command() {
  const auto settings = std::make_shared<CohortSettings>();
  Command command = cohort_options(*settings);
  command.run = [settings](const Invocation& call) {
    check_settings(*settings, call.host);
    CohortRun(*settings, call).run();
  };
  return command;
}

}  // namespace parcella::cli
