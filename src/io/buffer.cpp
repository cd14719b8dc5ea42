#include "io/buffer.hpp"

#include <cstring>
#include <numeric>

#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/resources.hpp"

namespace parcella {
namespace {

constexpr std::size_t kEntriesAtOnce = 1 << 21;

template <class T>
T* writable(const SharedArray<T>& array) {
  return const_cast<T*>(array.data());
}

template <class T>
void shorten(SharedArray<T>& array, std::size_t size) {
  static_cast<std::span<const T>&>(array) = array.first(size);
}

template <class T>
void move_down(const SharedArray<T>& array, std::size_t from, std::size_t to, std::size_t count) {
  if (from != to && count > 0) std::memmove(writable(array) + to, &array[from], count * sizeof(T));
}

void keep_rows(Values& values, std::span<const Index> rows) {
  std::size_t kept = 0;
  std::vector<std::int64_t> offsets{0};
  for (const Index row : rows) {
    const std::size_t first = values.is_sparse() ? values.offsets[row] : row * values.cols;
    const std::size_t count = values.is_sparse() ? values.offsets[row + 1] - first : values.cols;
    move_down(values.data, first, kept, count);
    if (values.is_sparse()) {
      move_down(values.columns, first, kept, count);
      offsets.push_back(static_cast<std::int64_t>(kept + count));
    }
    kept += count;
  }
  values.rows = rows.size();
  shorten(values.data, kept);
  if (!values.is_sparse()) return;
  shorten(values.columns, kept);
  values.offsets = std::move(offsets);
}

template <class T>
void keep(std::vector<T>& values, std::span<const Index> rows) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (static_cast<Index>(i) != rows[i]) values[i] = std::move(values[rows[i]]);
  }
  values.resize(rows.size());
}

}  // namespace

void check_memory(double bytes, std::string_view what) {
  require_memory(bytes, what,
                 "if the file is not damaged, use a larger machine or read a part of it");
}

void* grow_block(void* block, std::size_t count, std::size_t width) {
  check_memory(static_cast<double>(count) * static_cast<double>(width), "the values");
  void* grown = std::realloc(block, count * width);
  if (grown == nullptr) throw std::bad_alloc();
  // With the allocator's own word after the block, so that the advice covers the whole mapping.
  advise_huge_pages(grown, count * width + sizeof(std::max_align_t));
  return grown;
}

ValuesBuilder::ValuesBuilder(std::size_t cols, bool is_sparse)
    : cols_(cols), is_sparse_(is_sparse) {
  if (is_sparse_) offsets_.push_back(0);
}

void ValuesBuilder::add_row(const float* row) {
  ++rows_;
  if (!is_sparse_) return data_.append({row, cols_});
  const std::size_t before = data_.size();
  float* data = data_.extend(cols_);
  Index* columns = columns_.extend(cols_);
  std::size_t count = 0;
  for (std::size_t col = 0; col < cols_; ++col) {
    data[count] = row[col];
    columns[count] = static_cast<Index>(col);
    count += row[col] != 0 ? 1 : 0;
  }
  data_.shorten(before + count);
  columns_.shorten(before + count);
  offsets_.push_back(static_cast<std::int64_t>(before + count));
}

void ValuesBuilder::append(const Values& values) {
  if (is_sparse_ && !values.is_sparse()) {
    for (std::size_t row = 0; row < values.rows; ++row) add_row(values.data.data() + row * cols_);
    return;
  }
  const auto before = static_cast<std::int64_t>(data_.size());
  rows_ += values.rows;
  data_.append(values.data);
  if (!is_sparse_) return;
  columns_.append(values.columns);
  for (const std::int64_t offset : values.offsets.subspan(1)) offsets_.push_back(before + offset);
}

Values ValuesBuilder::finish() && {
  return {rows_, cols_, std::move(data_).share(), std::move(columns_).share(),
          std::move(offsets_).share()};
}

Values rows_from_columns(std::size_t rows, std::span<const std::int64_t> column_offsets,
                         const FetchEntries& fetch) {
  const std::size_t entries = column_offsets.back();
  Buffer<Index> block_rows(std::min(entries, kEntriesAtOnce));
  Buffer<float> block_data(block_rows.size());
  // Shifted by one, so that filling the rows moves each start to its place.
  std::vector<std::int64_t> offsets(rows + 2, 0);
  for (std::size_t first = 0; first < entries; first += kEntriesAtOnce) {
    const auto block = block_rows.span().first(std::min(kEntriesAtOnce, entries - first));
    fetch(first, block, {});
    for (const Index row : block) {
      if (static_cast<std::size_t>(row) >= rows) {
        fail("the sparse matrix has an index outside its {} rows; export it again", rows);
      }
      ++offsets[row + 2];
    }
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  Buffer<Index> columns(entries);
  Buffer<float> data(entries);
  const std::size_t share = rows / available_threads() + 1;
  for (std::size_t first = 0; first < entries; first += kEntriesAtOnce) {
    const std::size_t count = std::min(kEntriesAtOnce, entries - first);
    fetch(first, block_rows.span().first(count), block_data.span().first(count));
    parallel_blocks(rows, share, [&](std::size_t begin, std::size_t end) {
      auto next = std::upper_bound(column_offsets.begin(), column_offsets.end(), first);
      for (std::size_t i = 0; i < count; ++i) {
        const auto row = static_cast<std::size_t>(block_rows[i]);
        if (row - begin >= end - begin) continue;
        while (static_cast<std::size_t>(*next) <= first + i) ++next;
        const std::int64_t at = offsets[row + 1]++;
        columns[at] = static_cast<Index>(next - column_offsets.begin() - 1);
        data[at] = block_data[i];
      }
    });
  }
  offsets.pop_back();
  return Values::sparse(column_offsets.size() - 1, std::move(offsets), std::move(columns).share(),
                        std::move(data).share());
}

void keep_cells(Dataset& dataset, std::span<const Index> cells) {
  if (cells.size() == dataset.cell_ids.size()) return;
  keep(dataset.cell_ids, cells);
  keep_rows(dataset.values, cells);
  if (dataset.samples.size() > 0) dataset.samples = to_categorical(take(dataset.samples, cells));
  if (!dataset.coordinates.empty()) dataset.coordinates = take_rows(dataset.coordinates, cells);
  dataset.annotations = take_rows(dataset.annotations, cells);
  for (auto& [name, matrix] : dataset.embeddings) matrix = take_rows(matrix, cells);
}

void keep_features(Dataset& dataset, std::span<const Index> features) {
  Values& values = dataset.values;
  if (features.size() == values.cols) return;
  std::vector<Index> position(values.cols, -1);
  for (std::size_t j = 0; j < features.size(); ++j) position[features[j]] = static_cast<Index>(j);
  float* data = writable(values.data);
  std::size_t kept = 0;
  for (std::size_t row = 0, at = 0; row < values.rows; ++row) {
    if (!values.is_sparse()) {
      for (const Index feature : features) data[kept++] = data[row * values.cols + feature];
      continue;
    }
    for (const std::size_t end = values.offsets[row + 1]; at < end; ++at) {
      const Index column = position[values.columns[at]];
      writable(values.columns)[kept] = column;
      data[kept] = data[at];
      kept += column >= 0 ? 1 : 0;
    }
    writable(values.offsets)[row + 1] = static_cast<std::int64_t>(kept);
  }
  shorten(values.data, kept);
  if (values.is_sparse()) shorten(values.columns, kept);
  values.cols = features.size();
  keep(dataset.feature_names, features);
  if (!dataset.feature_aliases.empty()) keep(dataset.feature_aliases, features);
}

}  // namespace parcella
