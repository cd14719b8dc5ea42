#include <iomanip>
#include <sstream>

#include "cli/cohort_task.hpp"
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
            task.name, task.piece_cells, task.preview_cells, task.reference, task.novel_names,
            task.labels);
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

std::vector<Workers::Answer> ask(Workers& workers, const std::vector<std::string>& tasks,
                                 const Journal::Stage& stage) {
  std::vector<Workers::Answer> answers(tasks.size());
  workers.submit(tasks);
  for (std::size_t done = 0; done < tasks.size();) {
    check_interrupt();
    show_progress(stage, done, tasks.size());
    for (Workers::Answer& answer : workers.collect()) {
      const std::size_t task = answer.task;
      answers.at(task) = std::move(answer);
      ++done;
    }
  }
  return answers;
}

}  // namespace

std::string run_cohort_task(const std::string& task, const ForeignReaders& readers) {
  const auto decoded = decode<Task>(task);
  Outcome outcome;
  run_with_threads(decoded.threads, {}, [&] { outcome = run_task(decoded, readers); });
  return encode(outcome);
}

std::vector<Outcome> run_tasks(const std::vector<Task>& tasks, Workers* workers,
                               const ForeignReaders& readers, const Journal::Stage& stage) {
  std::vector<Outcome> outcomes;
  if (workers == nullptr) {
    for (const Task& task : tasks) {
      check_interrupt();
      show_progress(stage, outcomes.size(), tasks.size());
      outcomes.push_back(run_task(task, readers));
    }
    return outcomes;
  }
  std::vector<std::string> encoded;
  encoded.reserve(tasks.size());
  for (const Task& task : tasks) encoded.push_back(encode(task));
  for (Workers::Answer& answer : ask(*workers, encoded, stage)) {
    // Dask blames a worker's death on all tasks in its queue, so each gets a turn of its own.
    if (answer.is_lost) answer = ask(*workers, {encoded[answer.task]}, stage).front();
    outcomes.push_back(answer.is_lost ? Outcome{.error = answer.bytes, .is_bad_sample = true}
                                      : decode<Outcome>(answer.bytes));
  }
  return outcomes;
}

}  // namespace parcella::cli
