#include "io/entries.hpp"

#include <bit>
#include <numeric>

#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

/// Few enough that the place where each grows stays in the cache.
constexpr int kBucketBits = 8;

}  // namespace

std::span<RowEntry> sum_by_column(std::span<RowEntry> row) {
  const auto precedes = [](const RowEntry& a, const RowEntry& b) { return a.column < b.column; };
  if (!std::is_sorted(row.begin(), row.end(), precedes))
    std::sort(row.begin(), row.end(), precedes);
  std::size_t kept = 0;
  for (const RowEntry entry : row) {
    if (kept > 0 && row[kept - 1].column == entry.column) {
      row[kept - 1].value += entry.value;
    } else {
      row[kept++] = entry;
    }
  }
  return row.first(kept);
}

/// Moves the entries, in place, into buckets of consecutive rows, and returns where these start.
std::vector<std::size_t> EntryCollector::split_by_rows(int shift, std::size_t buckets) {
  std::vector<std::size_t> starts(buckets + 1, 0);
  if (std::is_sorted(rows_.data(), rows_.data() + rows_.size())) {
    for (std::size_t bucket = 1; bucket <= buckets; ++bucket) {
      starts[bucket] = std::lower_bound(rows_.data(), rows_.data() + rows_.size(),
                                        std::int64_t(bucket << shift)) -
                       rows_.data();
    }
    return starts;
  }
  for (const Index row : rows_.span()) ++starts[(row >> shift) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::size_t> next = starts;
  // Each swap settles one entry, and none waits for the one before it.
  for (bool is_done = false; !is_done;) {
    check_interrupt();
    is_done = true;
    for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
      for (std::size_t i = next[bucket]; i < starts[bucket + 1]; ++i) {
        const std::size_t j = next[rows_[i] >> shift]++;
        std::swap(rows_[i], rows_[j]);
        std::swap(columns_[i], columns_[j]);
        std::swap(data_[i], data_[j]);
      }
      is_done &= next[bucket] == starts[bucket + 1];
    }
  }
  return starts;
}

/// Sorts and sums the bucket's entries, counts them by row, and returns how many are left.
std::size_t EntryCollector::sort_bucket(std::size_t begin, std::size_t end, std::size_t first_row,
                                        std::span<std::int64_t> counts) {
  std::vector<std::size_t> next(counts.size() + 1, 0);
  for (std::size_t i = begin; i < end; ++i) ++next[rows_[i] - first_row + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<RowEntry> by_row(end - begin);
  for (std::size_t i = begin; i < end; ++i)
    by_row[next[rows_[i] - first_row]++] = {columns_[i], data_[i]};
  std::size_t kept = begin;
  for (std::size_t row = 0; row < counts.size(); ++row) {
    const std::size_t first = row == 0 ? 0 : next[row - 1];
    for (const auto [column, value] :
         sum_by_column(std::span(by_row).subspan(first, next[row] - first))) {
      columns_[kept] = column;
      data_[kept++] = value;
      ++counts[row];
    }
  }
  return kept - begin;
}

Values EntryCollector::finish(std::size_t rows, std::size_t cols) && {
  const int shift = std::max(0, static_cast<int>(std::bit_width(rows)) - kBucketBits);
  const std::size_t height = std::size_t{1} << shift;
  const std::size_t buckets = (rows + height - 1) / height;
  const std::vector<std::size_t> starts = split_by_rows(shift, buckets);
  std::vector<std::int64_t> offsets(rows + 1, 0);
  std::vector<std::size_t> sizes(buckets);
  parallel_blocks(rows, height, [&](std::size_t first, std::size_t last) {
    const std::size_t bucket = first / height;
    sizes[bucket] = sort_bucket(starts[bucket], starts[bucket + 1], first,
                                std::span(offsets).subspan(first + 1, last - first));
  });
  std::size_t kept = 0;
  for (std::size_t bucket = 0; bucket < buckets; kept += sizes[bucket++]) {
    if (kept == starts[bucket]) continue;
    std::copy_n(columns_.data() + starts[bucket], sizes[bucket], columns_.data() + kept);
    std::copy_n(data_.data() + starts[bucket], sizes[bucket], data_.data() + kept);
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  rows_ = {};
  columns_.shorten(kept);
  data_.shorten(kept);
  return {rows, cols, std::move(data_).share(), std::move(columns_).share(), std::move(offsets)};
}

}  // namespace parcella
