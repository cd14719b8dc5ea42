#pragma once

#include "parcella/core/values.hpp"

namespace parcella {

/// The row's part of `values.data`, which may hold zeros.
inline std::span<const float> stored_row(const Values& values, std::size_t row) {
  if (!values.is_sparse()) return values.data.subspan(row * values.cols, values.cols);
  return values.data.subspan(values.offsets[row], values.offsets[row + 1] - values.offsets[row]);
}

/// For a row that is read some rows from now, and then for one that is read next.
inline void prefetch_start(const Values& values, std::size_t row) {
  if (values.is_sparse()) __builtin_prefetch(&values.offsets[row]);
}
inline void prefetch_row(const Values& values, std::size_t row) {
  constexpr std::size_t kLine = 16;
  constexpr std::size_t kMost = 32 * kLine;
  const auto stored = stored_row(values, row);
  for (std::size_t i = 0; i < std::min(stored.size(), kMost); i += kLine) {
    __builtin_prefetch(&stored[i]);
    if (values.is_sparse()) __builtin_prefetch(&values.columns[values.offsets[row] + i]);
  }
}

/// Calls visit(column, position in `values.data`) for each stored value of the row.
template <class Visit>
void for_each_stored(const Values& values, std::size_t row, Visit&& visit) {
  if (values.is_sparse()) {
    for (auto at = values.offsets[row], end = values.offsets[row + 1]; at < end; ++at) {
      visit(values.columns[at], static_cast<std::size_t>(at));
    }
  } else {
    for (std::size_t col = 0; col < values.cols; ++col) {
      visit(static_cast<Index>(col), row * values.cols + col);
    }
  }
}

}  // namespace parcella
