#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace parcella {

struct WorkerRequest {
  std::string scheduler;  ///< Where it is empty, workers are started on this machine.
  int count = 0;          ///< Of those.
};

/// Processes that pass tasks to `run_cohort_task`, and hand back what that returns.
class Workers {
 public:
  struct Answer {
    std::size_t task = 0;              ///< Its position in the last `submit`.
    std::optional<std::string> bytes;  ///< None if the workers that had the task died.
  };

  virtual ~Workers() = default;
  virtual void submit(const std::vector<std::string>& tasks) = 0;
  /// The answers that have come in since the last call. Waits for a moment at most.
  virtual std::vector<Answer> collect() = 0;
  /// How many there were at the last `collect`.
  virtual int count() const = 0;
};

using StartWorkers = std::function<std::unique_ptr<Workers>(const WorkerRequest&)>;

}  // namespace parcella
