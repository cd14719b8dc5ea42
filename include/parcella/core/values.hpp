#pragma once

#include <memory>
#include <span>
#include <vector>

#include "parcella/core/matrix.hpp"

namespace parcella {

/// A read-only array that owns its memory or borrows it, so that Python's data need not be copied.
template <class T>
class SharedArray : public std::span<const T> {
 public:
  SharedArray() = default;
  SharedArray(std::vector<T>&& values)
      : SharedArray(std::make_shared<const std::vector<T>>(std::move(values))) {}
  SharedArray(std::span<const T> values, std::shared_ptr<const void> owner)
      : std::span<const T>(values), owner_(std::move(owner)) {}

 private:
  explicit SharedArray(const std::shared_ptr<const std::vector<T>>& values)
      : SharedArray(*values, values) {}

  std::shared_ptr<const void> owner_;
};

/// The measurements, cells × features, either dense or as compressed sparse rows. Copies are cheap.
struct Values {
  std::size_t rows = 0;
  std::size_t cols = 0;
  SharedArray<float> data;            ///< Row-major if dense, else the stored entries.
  SharedArray<Index> columns;         ///< Sparse only. Distinct within a row, in any order.
  SharedArray<std::int64_t> offsets;  ///< Sparse only: rows + 1 positions in `data`.

  static Values dense(Matrix<float> matrix);
  /// Throws InputError unless the arrays describe a valid matrix. Sums entries that repeat.
  static Values sparse(std::size_t cols, SharedArray<std::int64_t> offsets,
                       SharedArray<Index> columns, SharedArray<float> data);
  /// One column per level. A negative code gives an empty row.
  static Values one_hot(std::span<const Index> codes, std::size_t levels);

  bool is_sparse() const { return !offsets.empty(); }

  /// Calls visit(column, value) for each value of the row that is not zero.
  template <class Visit>
  void for_each_nonzero(std::size_t row, Visit&& visit) const {
    if (is_sparse()) {
      for (auto at = offsets[row], end = offsets[row + 1]; at < end; ++at) {
        if (data[at] != 0) visit(columns[at], data[at]);
      }
    } else {
      for (std::size_t col = 0; col < cols; ++col) {
        const float value = data[row * cols + col];
        if (value != 0) visit(static_cast<Index>(col), value);
      }
    }
  }
};

double total_of(const Values& values);

Values take_rows(const Values& values, std::span<const Index> rows);
Values take_columns(const Values& values, std::span<const Index> columns);

}  // namespace parcella
