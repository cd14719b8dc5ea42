#pragma once

#include <optional>
#include <string_view>

namespace parcella {

/// The processors' worth of time that this process's control groups allow, rounded up.
std::optional<int> processor_quota();

/// Throws InputError, as "`what` would take ... GB ...; `remedy`", if that is more than the least
/// of the machine's memory, this process's control groups' limits and its limit on address space.
void require_memory(double bytes, std::string_view what, std::string_view remedy);

}  // namespace parcella
