#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <vector>

namespace parcella {

/// A vector that asks for huge pages before it is touched. Reading a large array at random
/// otherwise spends much of its time translating addresses.
template <class T>
std::vector<T> scattered_array(std::size_t size, T fill = T{}) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  std::vector<T> values;
  values.reserve(size);
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(values.data()) % kHugePage;
  if (size * sizeof(T) >= skipped + kHugePage) {
    madvise(reinterpret_cast<char*>(values.data()) + skipped, size * sizeof(T) - skipped,
            MADV_HUGEPAGE);
  }
  values.resize(size, fill);
  return values;
}

}  // namespace parcella
