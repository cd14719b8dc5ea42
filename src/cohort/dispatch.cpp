#include "cohort/dispatch.hpp"

#include "cohort/messages.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

void show_progress(const Journal::Stage& stage, std::size_t done, std::size_t all) {
  stage.progress(static_cast<double>(done) / static_cast<double>(all),
                 fmt::format("{} of {} samples", done, all));
}

Record settings_for_workers(CohortOptions options) {
  make_paths_absolute(options_of(options));
  return settings_of(options);
}

}  // namespace

std::string run_cohort_task(const std::string& task, const ForeignReaders& readers) {
  const Task decoded = decode_task(task);
  Outcome outcome;
  run_with_threads(decoded.threads, {}, [&] { outcome = run_task(decoded, readers); });
  return encode(outcome);
}

Dispatcher::Dispatcher(const CohortOptions& options, std::size_t samples,
                       const StartWorkers& start_workers, Journal& journal, const Invocation& call)
    : journal_(journal),
      settings_(settings_for_workers(options)),
      arguments_(call.arguments),
      foreign_(call.foreign),
      patience_(options.patience) {
  if (!start_workers || options.workers == 0) return;
  int threads = call.threads;
  WorkerRequest request{options.scheduler};
  if (request.scheduler.empty()) {
    if (threads == 0) threads = available_threads();
    // Each worker holds a sample, so a large machine gets more threads rather than more workers.
    const int usual = std::min(threads, std::max(4, threads / 4));
    request.count = std::min(options.workers.value_or(usual), static_cast<int>(samples));
    threads /= request.count;
    journal.note(fmt::format("Workers: {} (`workers` overrides this)", request.count));
  }
  threads_per_task_ = std::max(threads, 1);
  const auto stage = journal.stage("start workers");
  workers_ = start_workers(request);
  has_had_workers_ = workers_->count() > 0;
  if (!has_had_workers_) journal.note("The cluster has no worker yet; waiting for the first");
}

std::vector<Outcome> Dispatcher::run(std::vector<Task> tasks, const std::string& stage_name) {
  if (tasks.empty()) return {};
  const auto stage = journal_.stage(stage_name);
  for (Task& task : tasks) {
    task.arguments = arguments_;
    task.settings = settings_;
    task.threads = threads_per_task_;
  }
  std::vector<Outcome> outcomes;
  if (!workers_) {
    for (const Task& task : tasks) {
      check_interrupt();
      show_progress(stage, outcomes.size(), tasks.size());
      outcomes.push_back(run_task(task, foreign_));
    }
    return outcomes;
  }
  for (auto& answer : ask(tasks, stage)) {
    // Dask blames a worker's death on all tasks in its queue, so each gets a turn of its own.
    if (!answer) answer = ask({&tasks[outcomes.size()], 1}, stage).front();
    outcomes.push_back(answer ? decode_outcome(*answer)
                              : Outcome{.error = "it killed each worker that took it; use fewer "
                                                 "workers, or give them more memory",
                                        .is_bad_sample = true});
  }
  return outcomes;
}

std::vector<std::optional<std::string>> Dispatcher::ask(std::span<const Task> tasks,
                                                        const Journal::Stage& stage) {
  using Clock = std::chrono::steady_clock;
  std::vector<std::string> encoded;
  encoded.reserve(tasks.size());
  for (const Task& task : tasks) encoded.push_back(encode(task));
  workers_->submit(encoded);
  std::vector<std::optional<std::string>> answers(tasks.size());
  auto last_sign_of_life = Clock::now();
  for (std::size_t done = 0; done < tasks.size();) {
    check_interrupt();
    show_progress(stage, done, tasks.size());
    auto arrived = workers_->collect();
    for (auto& [task, bytes] : arrived) answers.at(task) = std::move(bytes);
    done += arrived.size();
    if (workers_->count() > 0 || !arrived.empty()) {
      has_had_workers_ = true;
      last_sign_of_life = Clock::now();
    } else if (has_had_workers_ && Clock::now() - last_sign_of_life > patience_) {
      Names left;
      for (std::size_t i = 0; i < tasks.size(); ++i) {
        if (!answers[i]) left.push_back(tasks[i].row.sample);
      }
      fail(
          "all workers have died, and no new one came in {:g} s (`patience`); start workers, with "
          "more memory if they ran out of it, and run the command again to resume with: {}",
          patience_.count(), list_names(left));
    }
  }
  return answers;
}

}  // namespace parcella
