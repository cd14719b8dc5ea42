#pragma once

#include <cstddef>
#include <optional>

namespace parcella {

/// The processors' worth of time that this process's control groups allow, rounded up.
std::optional<int> processor_quota();

/// The bytes that this process may hold: the least of the machine's memory, its control groups'
/// limits and its limit on address space.
std::size_t memory_limit();

}  // namespace parcella
