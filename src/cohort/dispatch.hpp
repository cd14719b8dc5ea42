#pragma once

#include <chrono>

#include "cohort/task.hpp"

namespace parcella {

/// Runs tasks on the workers that the settings ask for or, without any, one after another.
class Dispatcher {
 public:
  Dispatcher(const CohortOptions& options, std::size_t samples, const StartWorkers& start_workers,
             Journal& journal, const Invocation& call);

  /// Fills in each task's settings, arguments and threads. Waits as long as it takes for a
  /// cluster's first worker, and throws InputError if all have died and the patience is spent.
  std::vector<Outcome> run(std::vector<Task> tasks, const std::string& stage_name);

 private:
  std::vector<std::optional<std::string>> ask(std::span<const Task> tasks,
                                              const Journal::Stage& stage);

  Journal& journal_;
  Record settings_;
  Names arguments_;
  ForeignReaders foreign_;
  std::chrono::duration<double> patience_;
  std::unique_ptr<Workers> workers_;
  int threads_per_task_ = 1;
  bool has_had_workers_ = false;
};

}  // namespace parcella
