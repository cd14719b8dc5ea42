#include "parcella/core/values.hpp"

#include <atomic>
#include <cmath>
#include <numeric>

#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

/// Builds a sparse matrix from entries(row, emit), which calls emit(column, value) once per column.
/// Counting first spares the copies of a growing array.
template <class Entries>
Values collect(std::size_t rows, std::size_t cols, const Entries& entries) {
  std::vector<std::int64_t> offsets(rows + 1, 0);
  parallel_for(
      rows, [&](std::size_t row) { entries(row, [&](Index, float) { ++offsets[row + 1]; }); },
      kCellBlock);
  for (std::size_t row = 0; row < rows; ++row) offsets[row + 1] += offsets[row];
  std::vector<Index> columns(offsets.back());
  std::vector<float> data(offsets.back());
  parallel_for(
      rows,
      [&](std::size_t row) {
        auto at = offsets[row];
        entries(row, [&](Index column, float value) {
          columns[at] = column;
          data[at++] = value;
        });
      },
      kCellBlock);
  return {rows, cols, std::move(data), std::move(columns), std::move(offsets)};
}

/// Also refuses columns out of range.
bool has_repeated_entries(const Values& values) {
  std::atomic<bool> repeated = false;
  parallel_blocks(values.rows, 8 * kCellBlock, [&](std::size_t begin, std::size_t end) {
    std::vector<Index> scratch;
    for (std::size_t row = begin; row < end; ++row) {
      auto columns = values.columns.subspan(values.offsets[row],
                                            values.offsets[row + 1] - values.offsets[row]);
      const auto is_strictly_ascending = [&] {
        return std::adjacent_find(columns.begin(), columns.end(), std::greater_equal()) ==
               columns.end();
      };
      if (columns.empty()) continue;
      if (!is_strictly_ascending()) {
        scratch.assign(columns.begin(), columns.end());
        std::sort(scratch.begin(), scratch.end());
        columns = scratch;
        if (!is_strictly_ascending()) repeated = true;
      }
      if (columns.front() < 0 || static_cast<std::size_t>(columns.back()) >= values.cols) {
        fail("the sparse matrix has an index outside its {} columns; export it again", values.cols);
      }
    }
  });
  return repeated;
}

Values sum_repeated_entries(const Values& values) {
  return collect(values.rows, values.cols, [&](std::size_t row, const auto& emit) {
    std::vector<std::pair<Index, float>> entries;
    values.for_each_nonzero(row, [&](Index col, float value) { entries.emplace_back(col, value); });
    std::sort(entries.begin(), entries.end());
    for (auto entry = entries.begin(); entry != entries.end();) {
      const Index column = entry->first;
      float sum = 0;
      for (; entry != entries.end() && entry->first == column; ++entry) sum += entry->second;
      emit(column, sum);
    }
  });
}

}  // namespace

Values Values::dense(Matrix<float> matrix) {
  const auto owner = std::make_shared<const Matrix<float>>(std::move(matrix));
  return {owner->rows(), owner->cols(), {owner->flat(), owner}};
}

Values Values::sparse(std::size_t cols, SharedArray<std::int64_t> offsets,
                      SharedArray<Index> columns, SharedArray<float> data) {
  if (offsets.empty() || offsets.front() != 0 || !std::is_sorted(offsets.begin(), offsets.end()) ||
      static_cast<std::size_t>(offsets.back()) != data.size() || columns.size() != data.size()) {
    fail("the sparse matrix's offsets do not match its {} entries; export it again", data.size());
  }
  const std::size_t rows = offsets.size() - 1;
  const Values values{rows, cols, std::move(data), std::move(columns), std::move(offsets)};
  return has_repeated_entries(values) ? sum_repeated_entries(values) : values;
}

Values Values::one_hot(std::span<const Index> codes, std::size_t levels) {
  return collect(codes.size(), levels, [&](std::size_t row, const auto& emit) {
    if (codes[row] >= 0) emit(codes[row], 1.0F);
  });
}

Values take_rows(const Values& values, std::span<const Index> rows) {
  if (values.is_sparse()) {
    return collect(rows.size(), values.cols, [&](std::size_t row, const auto& emit) {
      values.for_each_nonzero(rows[row], emit);
    });
  }
  Matrix<float> taken(rows.size(), values.cols);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::copy_n(values.data.data() + rows[row] * values.cols, values.cols, taken.row(row).data());
  }
  return Values::dense(std::move(taken));
}

Values take_columns(const Values& values, std::span<const Index> columns) {
  if (values.is_sparse()) {
    std::vector<Index> position(values.cols, -1);
    for (std::size_t j = 0; j < columns.size(); ++j) position[columns[j]] = static_cast<Index>(j);
    return collect(values.rows, columns.size(), [&](std::size_t row, const auto& emit) {
      values.for_each_nonzero(row, [&](Index column, float value) {
        if (position[column] >= 0) emit(position[column], value);
      });
    });
  }
  Matrix<float> taken(values.rows, columns.size());
  for (std::size_t row = 0; row < values.rows; ++row) {
    for (std::size_t j = 0; j < columns.size(); ++j) {
      taken(row, j) = values.data[row * values.cols + columns[j]];
    }
  }
  return Values::dense(std::move(taken));
}

double total_of(const Values& values) {
  const auto add = [&](std::size_t begin, std::size_t end, double* sum) {
    *sum = std::transform_reduce(
        values.data.begin() + begin, values.data.begin() + end, 0.0, std::plus(),
        [](float value) { return std::isfinite(value) ? double{value} : 0; });
  };
  return parallel_sum(values.data.size(), 1, add, 1 << 18)[0];
}

}  // namespace parcella
