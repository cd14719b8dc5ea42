#include "cli/cohort_dispatch.hpp"

#include <iomanip>
#include <sstream>

#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/version.hpp"

namespace parcella::cli {
namespace {

/// Writes fields to a stream or reads them from it, so that one list serves both directions.
class Message {
 public:
  Message() = default;
  explicit Message(const std::string& bytes) : stream_(bytes), is_reading_(true) {}

  template <class... Fields>
  void operator()(Fields&... fields) {
    (transfer(fields), ...);
  }
  std::string bytes() const { return stream_.str(); }

 private:
  template <class Value>
  void pass(Value&& value) {
    if (is_reading_) {
      stream_ >> value;
    } else {
      stream_ << value << ' ';
    }
  }
  void transfer(std::integral auto& number) { pass(number); }
  void transfer(std::string& text) { pass(std::quoted(text)); }
  void transfer(std::pair<std::string, std::string>& pair) { (*this)(pair.first, pair.second); }
  template <class T>
  void transfer(std::vector<T>& list) {
    std::size_t size = list.size();
    pass(size);
    list.resize(size);
    for (T& item : list) transfer(item);
  }
  void transfer(Task& task) {
    std::string sender = version();
    pass(sender);
    if (sender != version()) {
      fail("the worker has Parcella {} and the command {}; install one version on all machines",
           version(), sender);
    }
    std::string path = task.row.path;
    (*this)(task.arguments, task.directory, task.threads, task.row.sample, path, task.row.columns,
            task.name, task.input.is_split, task.input.error, task.piece_cells, task.preview_cells,
            task.reference, task.novel_names, task.labels);
    task.row.path = path;
  }
  void transfer(Outcome& outcome) {
    (*this)(outcome.error, outcome.is_bad_sample, outcome.cells, outcome.discoveries,
            outcome.labels, outcome.result, outcome.was_written, outcome.warnings);
  }

  std::stringstream stream_;
  bool is_reading_ = false;
};

template <class T>
std::string encode(T value) {
  Message message;
  message(value);
  return message.bytes();
}

template <class T>
T decode(const std::string& bytes) {
  T value;
  Message message(bytes);
  message(value);
  return value;
}

void show_progress(const Journal::Stage& stage, std::size_t done, std::size_t all) {
  stage.progress(static_cast<double>(done) / static_cast<double>(all),
                 fmt::format("{} of {} samples", done, all));
}

int threads_of(const Invocation& call) {
  for (const auto& [name, value] : call.settings) {
    if (name == "threads") return static_cast<int>(std::get<std::int64_t>(value));
  }
  return 0;
}

}  // namespace

std::string run_cohort_task(const std::string& task, const ForeignReaders& readers) {
  const auto decoded = decode<Task>(task);
  Outcome outcome;
  run_with_threads(decoded.threads, {}, [&] { outcome = run_task(decoded, readers); });
  return encode(outcome);
}

Dispatcher::Dispatcher(const CohortSettings& settings, std::size_t samples, const Invocation& call)
    : call_(call), patience_(settings.patience) {
  if (!call.host.start_workers || settings.workers == 0) return;
  int threads = threads_of(call);
  WorkerRequest request{settings.scheduler};
  if (request.scheduler.empty()) {
    if (threads == 0) threads = available_threads();
    // Each worker holds a sample, so a large machine gets more threads rather than more workers.
    const int usual = std::min(threads, std::max(4, threads / 4));
    request.count = std::min(settings.workers.value_or(usual), static_cast<int>(samples));
    threads /= request.count;
    call.journal.note(fmt::format("Workers: {} (--workers overrides this)", request.count));
  }
  threads_per_task_ = std::max(threads, 1);
  const auto stage = call.journal.stage("start workers");
  workers_ = call.host.start_workers(request);
  has_had_workers_ = workers_->count() > 0;
  if (!has_had_workers_) call.journal.note("The cluster has no worker yet; waiting for the first");
}

std::vector<Outcome> Dispatcher::run(std::vector<Task> tasks, const std::string& stage_name) {
  if (tasks.empty()) return {};
  const auto stage = call_.journal.stage(stage_name);
  for (Task& task : tasks) {
    task.arguments = call_.arguments;
    task.directory = std::filesystem::current_path();
    task.threads = threads_per_task_;
  }
  std::vector<Outcome> outcomes;
  if (!workers_) {
    for (const Task& task : tasks) {
      check_interrupt();
      show_progress(stage, outcomes.size(), tasks.size());
      outcomes.push_back(run_task(task, call_.host.readers));
    }
    return outcomes;
  }
  for (auto& answer : ask(tasks, stage)) {
    // Dask blames a worker's death on all tasks in its queue, so each gets a turn of its own.
    if (!answer) answer = ask({&tasks[outcomes.size()], 1}, stage).front();
    outcomes.push_back(answer ? decode<Outcome>(*answer)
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
          "all workers have died, and no new one came in {:g} s (--patience); start workers, with "
          "more memory if they ran out of it, and run the command again to resume with: {}",
          patience_.count(), list_names(left));
    }
  }
  return answers;
}

}  // namespace parcella::cli
