#pragma once

#include <functional>

namespace parcella {

/// Work on one piece of a stream. It returns what is then done with the pieces in their order.
using PipelineTask = std::function<std::function<void()>()>;

/// Fetches tasks one after another until `next` returns none, and runs them on all threads. Only a
/// few pieces exist at a time. Of several errors, that of the earliest piece is thrown.
void run_pipeline(const std::function<PipelineTask()>& next);

}  // namespace parcella
