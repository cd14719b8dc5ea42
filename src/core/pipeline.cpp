#include "parcella/core/pipeline.hpp"

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

using Step = std::function<void()>;

/// One thread cannot fetch pieces for more than this.
constexpr int kMostPieces = 32;

/// Puts off the exception that is being handled until its piece has its turn.
Step throw_in_turn() {
  return [error = std::current_exception()] { std::rethrow_exception(error); };
}

}  // namespace

void run_pipeline(const std::function<PipelineTask()>& next) {
  bool has_failed = false;
  const auto fetch = [&](tbb::flow_control& flow) -> PipelineTask {
    try {
      if (PipelineTask task = has_failed ? nullptr : next()) return task;
    } catch (...) {
      has_failed = true;
      return [step = throw_in_turn()] { return step; };
    }
    flow.stop();
    return nullptr;
  };
  const auto work = [](const PipelineTask& task) {
    check_interrupt();
    try {
      return task();
    } catch (...) {
      return throw_in_turn();
    }
  };
  constexpr auto kInOrder = tbb::filter_mode::serial_in_order;
  // Isolated, as the loops are, so that a failure elsewhere cannot cut the stream short silently.
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_pipeline(
        std::min(kMostPieces, 2 * tbb::this_task_arena::max_concurrency() + 2),
        tbb::make_filter<void, PipelineTask>(kInOrder, fetch) &
            tbb::make_filter<PipelineTask, Step>(tbb::filter_mode::parallel, work) &
            tbb::make_filter<Step, void>(kInOrder, [](const Step& step) { step(); }),
        context);
  });
}

}  // namespace parcella
