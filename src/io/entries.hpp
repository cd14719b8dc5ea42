#pragma once

#include <cstdint>
#include <vector>

#include "io/buffer.hpp"

namespace parcella {

struct Entry {
  Index row;
  Index column;
  float value;
};

/// An entry whose row is known.
struct RowEntry {
  Index column;
  float value;
};

/// Sorts a row by column and sums what shares one, in place. Returns what is left of it.
std::span<RowEntry> sum_by_column(std::span<RowEntry> row);

/// A sparse matrix from entries in any order, in one and a half times the matrix's own memory.
class EntryCollector {
 public:
  void add(const Entry& entry) {
    rows_.push_back(entry.row);
    columns_.push_back(entry.column);
    data_.push_back(entry.value);
  }
  std::size_t size() const { return data_.size(); }
  /// Sums the entries of one place. All must lie within the matrix.
  Values finish(std::size_t rows, std::size_t cols) &&;

 private:
  std::vector<std::size_t> split_by_rows(int shift, std::size_t buckets);
  std::size_t sort_bucket(std::size_t begin, std::size_t end, std::size_t first_row,
                          std::span<std::int64_t> counts);

  Buffer<Index> rows_;
  Buffer<Index> columns_;
  Buffer<float> data_;
};

}  // namespace parcella
