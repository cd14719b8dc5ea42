#include "parcella/core/parallel.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <chrono>
#include <optional>
#include <utility>

#include "parcella/core/error.hpp"
#include "parcella/core/resources.hpp"

namespace parcella {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto kPollInterval = std::chrono::milliseconds(50);
constexpr int kMostThreads = 1024;

/// Lives on the thread that started a job: Python handles signals on no other.
class StopPoller {
 public:
  explicit StopPoller(const std::function<bool()>& should_stop)
      : should_stop_(should_stop), outer_(std::exchange(current, this)) {}
  StopPoller(const StopPoller&) = delete;
  StopPoller& operator=(const StopPoller&) = delete;
  ~StopPoller() { current = outer_; }

  bool stopped() {
    if (!stopped_ && should_stop_ && Clock::now() >= next_poll_) {
      stopped_ = should_stop_();
      next_poll_ = Clock::now() + kPollInterval;
    }
    return stopped_;
  }

  static inline thread_local StopPoller* current = nullptr;

 private:
  const std::function<bool()>& should_stop_;
  StopPoller* outer_;
  Clock::time_point next_poll_;
  bool stopped_ = false;
};

}  // namespace

int available_threads() {
  const int allowed = tbb::info::default_concurrency();
  return std::min(allowed, processor_quota().value_or(allowed));
}

void run_with_threads(int threads, const std::function<bool()>& should_stop,
                      const std::function<void()>& job) {
  if (threads < 0 || threads > kMostThreads) {
    fail("`threads` is {}; give 1 to {}, or 0 for all processors", threads, kMostThreads);
  }
  if (threads == 0) threads = available_threads();
  // The limit is process-wide, so it is touched only to allow more threads than processors.
  std::optional<tbb::global_control> limit;
  if (threads > tbb::info::default_concurrency()) {
    limit.emplace(tbb::global_control::max_allowed_parallelism, threads);
  }
  const StopPoller poller(should_stop);
  tbb::task_arena(threads).execute(job);
}

void check_interrupt() {
  if (StopPoller::current != nullptr && StopPoller::current->stopped()) throw Interrupted();
}

void parallel_blocks(std::size_t count, std::size_t block,
                     const std::function<void(std::size_t, std::size_t)>& body) {
  const std::size_t blocks = (count + block - 1) / block;
  const auto run_block = [&](std::size_t index) {
    check_interrupt();
    body(index * block, std::min(count, (index + 1) * block));
  };
  if (blocks == 1) return run_block(0);
  // A nested loop must finish or throw. In its parent's context, a failure elsewhere would cancel
  // it silently and leave its caller with half of the results.
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(std::size_t{0}, blocks, run_block, tbb::simple_partitioner(), context);
  });
}

}  // namespace parcella
