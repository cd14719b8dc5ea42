#pragma once

#include <span>

#include "parcella/core/matrix.hpp"

namespace parcella {

/// Floats in a cache line. The kernels read and write whole multiples of it.
inline constexpr std::size_t kLineFloats = 16;

/// Writes the entries of a sparse row that are not zero and that `column_of` gives a column, not
/// -1, and returns how many there are. The outputs need room for a line beyond them.
std::size_t select_entries(const Index* features, const float* data, std::size_t count,
                           const Index* column_of, Index* columns, float* values);

/// x ← log(1 + scale · x), for `count` values and whatever follows them in their last line.
void scaled_logarithms(float* values, std::size_t count, float scale);

/// out += Σ values[i] · (row columns[i] of `table`). The table's rows have `width` floats, which is
/// a multiple of two lines.
void add_weighted_rows(const float* table, std::size_t width, const Index* columns,
                       const float* values, std::size_t count, float* out);

}  // namespace parcella
