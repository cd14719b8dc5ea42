#pragma once

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <string_view>
#include <utility>

#include "parcella/core/dataset.hpp"

namespace parcella {

/// Throws InputError if this process could not hold that many bytes of `what`.
void check_memory(double bytes, std::string_view what);

/// `realloc`, checked against the memory limit.
void* grow_block(void* block, std::size_t count, std::size_t width);

/// An array that is never filled with zeros and grows without copying, since the system moves a
/// large block's pages. A vector would need twice the memory for a moment.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) { extend(size); }
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  ~Buffer() { std::free(data_); }

  std::size_t size() const { return size_; }
  T* data() const { return data_; }
  std::span<T> span() const { return {data_, size_}; }
  T& operator[](std::size_t i) const { return data_[i]; }

  /// Adds `count` values that are yet to be set, and returns the first.
  T* extend(std::size_t count) {
    if (size_ + count > capacity_) {
      const std::size_t capacity = std::max(size_ + count, capacity_ + capacity_ / 4 + 16);
      data_ = static_cast<T*>(grow_block(data_, capacity, sizeof(T)));
      capacity_ = capacity;
    }
    return data_ + std::exchange(size_, size_ + count);
  }
  void push_back(T value) { *extend(1) = value; }
  void append(std::span<const T> values) {
    std::copy(values.begin(), values.end(), extend(values.size()));
  }
  void shorten(std::size_t size) { size_ = size; }

  SharedArray<T> share() && {
    const auto owner = std::make_shared<Buffer>(std::move(*this));
    return {owner->span(), owner};
  }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// Values that grow row by row.
class ValuesBuilder {
 public:
  ValuesBuilder(std::size_t cols, bool is_sparse);

  void add_row(const float* row);
  /// `values` must be as wide.
  void append(const Values& values);
  Values finish() &&;

 private:
  std::size_t rows_ = 0;
  std::size_t cols_;
  bool is_sparse_;
  Buffer<float> data_;
  Buffer<Index> columns_;
  Buffer<std::int64_t> offsets_;
};

/// Compressed columns as compressed rows. fetch(first, rows, data) fills the spans with the entries
/// from `first` on, or `rows` alone if `data` is empty, so the columns need never be held whole.
using FetchEntries =
    std::function<void(std::size_t first, std::span<Index> rows, std::span<float> data)>;
Values rows_from_columns(std::size_t rows, std::span<const std::int64_t> column_offsets,
                         const FetchEntries& fetch);

// These work in place, on values that a reader has made and not yet shared. Indices ascend.

void keep_cells(Dataset& dataset, std::span<const Index> cells);
void keep_features(Dataset& dataset, std::span<const Index> features);

}  // namespace parcella
