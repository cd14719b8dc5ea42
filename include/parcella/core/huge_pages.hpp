#pragma once

#include <cstddef>
#include <vector>

namespace parcella {

/// Asks for huge pages, if the block is large. On small ones, faults and the translation of
/// addresses take a third of a large run. It must come before the block is touched.
void advise_huge_pages(void* block, std::size_t bytes);

/// An empty vector with that much room.
template <class T>
std::vector<T> reserved_array(std::size_t capacity) {
  std::vector<T> values;
  values.reserve(capacity);
  advise_huge_pages(values.data(), capacity * sizeof(T));
  return values;
}

template <class T>
std::vector<T> large_array(std::size_t size, const T& fill = T{}) {
  std::vector<T> values = reserved_array<T>(size);
  values.resize(size, fill);
  return values;
}

}  // namespace parcella
