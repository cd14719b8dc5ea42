#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "parcella/core/huge_pages.hpp"

namespace parcella {

/// The number of a cell, node, feature or label. Sizes and offsets are std::size_t.
using Index = std::int32_t;

/// A window on values owned elsewhere. The strides make transposing and slicing free.
template <class T>
struct MatrixView {
  T* data = nullptr;
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::size_t row_stride = 0;
  std::size_t col_stride = 1;

  T& operator()(std::size_t row, std::size_t col) const {
    return data[row * row_stride + col * col_stride];
  }
  MatrixView transposed() const { return {data, cols, rows, col_stride, row_stride}; }
  MatrixView slice_rows(std::size_t begin, std::size_t end) const {
    return {data + begin * row_stride, end - begin, cols, row_stride, col_stride};
  }
  MatrixView slice_cols(std::size_t begin, std::size_t end) const {
    return transposed().slice_rows(begin, end).transposed();
  }
  operator MatrixView<const T>() const { return {data, rows, cols, row_stride, col_stride}; }
};

using FloatView = MatrixView<const float>;

/// Dense and row-major: a row is a cell unless stated otherwise.
template <class T>
class Matrix {
 public:
  Matrix() = default;
  Matrix(std::size_t rows, std::size_t cols, const T& fill = T{})
      : rows_(rows), cols_(cols), values_(large_array(rows * cols, fill)) {}
  /// A copy of the rows from `begin` to `end`.
  Matrix(const Matrix& other, std::size_t begin, std::size_t end)
      : Matrix(end - begin, other.cols_, reserved_array<T>((end - begin) * other.cols_)) {
    values_.assign(other.data() + begin * cols_, other.data() + end * cols_);
  }
  Matrix(const Matrix& other) : Matrix(other, 0, other.rows_) {}
  Matrix(Matrix&&) noexcept = default;
  Matrix& operator=(const Matrix&) = default;
  Matrix& operator=(Matrix&&) noexcept = default;
  /// Takes over `values`, which holds rows × cols of them.
  Matrix(std::size_t rows, std::size_t cols, std::vector<T>&& values)
      : rows_(rows), cols_(cols), values_(std::move(values)) {}
  /// A copy of the window, converted to T.
  template <class U>
  explicit Matrix(MatrixView<U> source) : Matrix(source.rows, source.cols) {
    for (std::size_t i = 0; i < rows_; ++i) {
      for (std::size_t j = 0; j < cols_; ++j) (*this)(i, j) = static_cast<T>(source(i, j));
    }
  }

  std::size_t rows() const { return rows_; }
  std::size_t cols() const { return cols_; }
  bool empty() const { return values_.empty(); }
  T* data() { return values_.data(); }
  const T* data() const { return values_.data(); }
  std::span<T> flat() { return values_; }
  std::span<const T> flat() const { return values_; }
  std::span<T> row(std::size_t i) { return {data() + i * cols_, cols_}; }
  std::span<const T> row(std::size_t i) const { return {data() + i * cols_, cols_}; }
  T& operator()(std::size_t i, std::size_t j) { return values_[i * cols_ + j]; }
  const T& operator()(std::size_t i, std::size_t j) const { return values_[i * cols_ + j]; }
  MatrixView<T> view() { return {data(), rows_, cols_, cols_}; }
  MatrixView<const T> view() const { return {data(), rows_, cols_, cols_}; }
  operator MatrixView<const T>() const { return view(); }
  bool operator==(const Matrix&) const = default;

 private:
  std::size_t rows_ = 0;
  std::size_t cols_ = 0;
  std::vector<T> values_;
};

template <class T>
Matrix<T> take_rows(const Matrix<T>& matrix, std::span<const Index> rows) {
  Matrix<T> taken(rows.size(), matrix.cols());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    std::copy_n(matrix.row(rows[i]).begin(), matrix.cols(), taken.row(i).begin());
  }
  return taken;
}

template <class T>
std::vector<T> take(const std::vector<T>& values, std::span<const Index> rows) {
  std::vector<T> taken;
  taken.reserve(rows.size());
  for (const Index row : rows) taken.push_back(values[row]);
  return taken;
}

/// 0, 1, ..., count - 1.
inline std::vector<Index> first_indices(std::size_t count) {
  std::vector<Index> indices(count);
  for (std::size_t i = 0; i < count; ++i) indices[i] = static_cast<Index>(i);
  return indices;
}

}  // namespace parcella
