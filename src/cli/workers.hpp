#pragma once

#include <string>
#include <vector>

namespace parcella::cli {

struct WorkerRequest {
  std::string scheduler;  ///< Where it is empty, workers are started on this machine.
  int count = 0;          ///< Of those.
};

/// Processes that pass tasks to `run_cohort_task`, and hand back what that returns.
class Workers {
 public:
  struct Answer {
    std::size_t task = 0;  ///< Its position in the last `submit`.
    bool is_lost = false;  ///< The task did not come to its end, and `bytes` says why.
    std::string bytes;
  };

  virtual ~Workers() = default;
  virtual void submit(const std::vector<std::string>& tasks) = 0;
  /// The answers that have come in since the last call. Waits for a moment at most.
  virtual std::vector<Answer> collect() = 0;
};

}  // namespace parcella::cli
