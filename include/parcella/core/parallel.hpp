#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>
#include <functional>
#include <vector>

namespace parcella {

/// Thrown out of a computation that the user stopped.
class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

/// The processors that this process may use, given its affinity and its container's quota.
int available_threads();

/// Runs `job` with its parallel loops on `threads` threads (0: all that are available). The calling
/// thread polls `should_stop` now and then, and the job ends with Interrupted once that is true.
void run_with_threads(int threads, const std::function<bool()>& should_stop,
                      const std::function<void()>& job);

/// For long serial loops. Parallel loops call it themselves.
void check_interrupt();

/// Calls body(begin, end) on consecutive blocks of `block` items. The blocks are the same for any
/// thread count, so results that depend only on the block are too. Loops may nest.
void parallel_blocks(std::size_t count, std::size_t block,
                     const std::function<void(std::size_t, std::size_t)>& body);

/// Calls body(i) for each i below `count`. Give a `block` where one call is cheap.
template <class Body>
void parallel_for(std::size_t count, Body&& body, std::size_t block = 1) {
  parallel_blocks(count, block, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) body(i);
  });
}

/// A good `block` for loops that do little per cell.
inline constexpr std::size_t kCellBlock = 2048;

/// Sums `width` numbers over `count` items: add(begin, end, sums) adds a block's share to `sums`.
/// The order of the additions is fixed, so the thread count does not change the rounding.
template <class Add>
std::vector<double> parallel_sum(std::size_t count, std::size_t width, Add&& add,
                                 std::size_t least_block = 512) {
  constexpr std::size_t kMostBlocks = 32;
  const std::size_t block = std::max(least_block, (count + kMostBlocks - 1) / kMostBlocks);
  std::vector<std::vector<double>> shares((count + block - 1) / block);
  parallel_blocks(count, block, [&](std::size_t begin, std::size_t end) {
    auto& share = shares[begin / block];
    share.assign(width, 0.0);
    add(begin, end, share.data());
  });
  std::vector<double> sums(width, 0.0);
  for (const auto& share : shares) {
    for (std::size_t j = 0; j < width; ++j) sums[j] += share[j];
  }
  return sums;
}

}  // namespace parcella
