#include "readers/tally.hpp"

#include <cstring>
#include <numeric>

#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

constexpr std::size_t kLeastRecent = 1 << 19;
/// Settling moves all sums, so it waits until the recent entries are this share of them.
constexpr std::size_t kSettledPerRecent = 5;

/// Where a unit is among the settled ones and among the recent ones, or -1.
struct Origin {
  Index settled;
  Index recent;
};

std::vector<Origin> pair_keys(const std::vector<std::uint64_t>& settled, const KeyIndex& recent) {
  std::vector<std::uint64_t> sorted = recent.keys();
  std::sort(sorted.begin(), sorted.end());
  std::vector<Origin> origins;
  origins.reserve(settled.size() + sorted.size());
  for (Index a = 0, b = 0; a < std::ssize(settled) || b < std::ssize(sorted);) {
    const bool has_a = a < std::ssize(settled);
    const bool has_b = b < std::ssize(sorted);
    const bool takes_a = has_a && (!has_b || settled[a] <= sorted[b]);
    const bool takes_b = has_b && (!has_a || sorted[b] <= settled[a]);
    origins.push_back({takes_a ? a++ : -1, takes_b ? recent.find(sorted[b++]) : -1});
  }
  return origins;
}

/// Some entries of a matrix.
struct Stretch {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  Stretch(std::span<const std::int64_t> offsets, Index row) {
    if (row >= 0) std::tie(begin, end) = std::pair(offsets[row], offsets[row + 1]);
  }
  std::span<const Index> of(std::span<const Index> columns) const {
    return columns.subspan(begin, end - begin);
  }
};

/// Both ascend.
std::size_t size_of_union(std::span<const Index> a, std::span<const RowEntry> b) {
  std::size_t size = a.size() + b.size();
  if (b.empty()) return size;
  // Files that go gene by gene only ever add to a row's end.
  std::size_t i = std::lower_bound(a.begin(), a.end(), b.front().column) - a.begin();
  for (std::size_t j = 0; i < a.size() && j < b.size();) {
    const Index first = a[i];
    const Index second = b[j].column;
    size -= static_cast<std::size_t>(first == second);
    i += static_cast<std::size_t>(first <= second);
    j += static_cast<std::size_t>(second <= first);
  }
  return size;
}

/// Writes the sum of the two rows so that it ends at `end`, which is not before `own` ends.
void add_backwards(Index* columns, float* data, Stretch own, std::span<const RowEntry> added,
                   std::int64_t end) {
  for (std::size_t left = added.size(); left > 0;) {
    const Index theirs = added[left - 1].column;
    const Index ours = own.end > own.begin ? columns[own.end - 1] : -1;
    float sum = 0;
    if (ours >= theirs) sum += data[--own.end];
    if (theirs >= ours) sum += added[--left].value;
    columns[--end] = std::max(ours, theirs);
    data[end] = sum;
  }
  const std::int64_t rest = own.end - own.begin;
  if (rest == 0 || end == own.end) return;
  std::memmove(columns + end - rest, columns + own.begin, rest * sizeof(Index));
  std::memmove(data + end - rest, data + own.begin, rest * sizeof(float));
}

}  // namespace

Tally::Part Tally::Part::seal() && {
  units_.forget_slots();
  std::vector<Index> next(units_.keys().size() + 1);
  Index features = 0;
  for (const Entry& entry : entries_) {
    ++next[entry.row + 1];
    features = std::max(features, entry.column + 1);
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  sums_.resize(entries_.size());
  for (const Entry& entry : std::exchange(entries_, {}))
    sums_[next[entry.row]++] = {entry.column, entry.value};

  // Without branches: whether a place is new cannot be predicted.
  std::vector<Index> latest(features, -1);
  Index kept = 0;
  for (Index i = 0, unit = 0; unit < std::ssize(units_.keys()); ++unit) {
    const Index first = offsets_.emplace_back(kept);
    for (; i < next[unit]; ++i) {
      const auto [feature, count] = sums_[i];
      sums_[kept] = {feature, 0};
      const Index is_new = latest[feature] < first ? 1 : 0;
      latest[feature] = std::max(latest[feature], kept * is_new);
      sums_[latest[feature]].value += count;
      kept += is_new;
    }
  }
  offsets_.push_back(kept);
  sums_.resize(kept);
  sums_.shrink_to_fit();
  return std::move(*this);
}

void Tally::merge(Part part, std::span<const Index> features) {
  std::vector<Index> units;
  units.reserve(part.units_.keys().size());
  for (const std::uint64_t key : part.units_.keys()) units.push_back(recent_.units.number(key));
  recent_.extras.resize(recent_.units.keys().size() * width_);
  for (std::size_t i = 0; i < units.size(); ++i) {
    for (std::size_t j = 0; j < width_; ++j)
      recent_.extras[units[i] * width_ + j] += part.extras_[i * width_ + j];
  }
  for (RowEntry& sum : part.sums_) sum.column = features[sum.column];
  recent_.size += part.sums_.size() + units.size();
  recent_.parts.push_back({std::move(units), std::move(part.offsets_), std::move(part.sums_)});
  if (recent_.size > std::max(kLeastRecent, data_.size() / kSettledPerRecent)) settle();
}

std::vector<std::span<RowEntry>> Tally::Recent::gather(Buffer<RowEntry>& storage) {
  std::vector<std::size_t> starts(units.keys().size() + 1);
  for (const Runs& part : parts) {
    for (std::size_t i = 0; i < part.units.size(); ++i)
      starts[part.units[i] + 1] += part.offsets[i + 1] - part.offsets[i];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  RowEntry* all = storage.extend(starts.back());
  std::vector<std::size_t> ends = starts;
  for (const Runs& part : std::exchange(parts, {})) {
    for (std::size_t i = 0; i < part.units.size(); ++i) {
      std::size_t& end = ends[part.units[i]];
      for (Index j = part.offsets[i]; j < part.offsets[i + 1]; ++j) all[end++] = part.sums[j];
    }
  }
  std::vector<std::span<RowEntry>> rows(units.keys().size());
  parallel_for(
      rows.size(),
      [&](std::size_t i) { rows[i] = sum_by_column({all + starts[i], all + ends[i]}); }, 256);
  return rows;
}

void Tally::settle() {
  Recent recent = std::exchange(recent_, {});
  Buffer<RowEntry> storage;
  const auto rows = recent.gather(storage);
  const auto added = [&](Index unit) { return unit >= 0 ? rows[unit] : std::span<RowEntry>(); };

  const std::vector<Origin> origins = pair_keys(keys_, recent.units);
  std::vector<std::int64_t> offsets(origins.size() + 1);
  parallel_for(
      origins.size(),
      [&](std::size_t row) {
        const auto [own, other] = origins[row];
        offsets[row + 1] = static_cast<std::int64_t>(
            size_of_union(Stretch(offsets_, own).of(columns_.span()), added(other)));
      },
      kCellBlock);
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  columns_.extend(offsets.back() - offsets_.back());
  data_.extend(offsets.back() - offsets_.back());
  extras_.extend((origins.size() - keys_.size()) * width_);
  keys_.resize(origins.size());
  // From the end, since every row moves up.
  for (std::size_t row = origins.size(); row-- > 0;) {
    const auto [own, other] = origins[row];
    add_backwards(columns_.data(), data_.data(), {offsets_, own}, added(other), offsets[row + 1]);
    keys_[row] = own >= 0 ? keys_[own] : recent.units.keys()[other];
    for (std::size_t j = 0; j < width_; ++j) {
      extras_[row * width_ + j] = (own >= 0 ? extras_[own * width_ + j] : 0) +
                                  (other >= 0 ? recent.extras[other * width_ + j] : 0);
    }
  }
  offsets_ = std::move(offsets);
}

Tally::Result Tally::finish(std::size_t features) && {
  settle();
  Values values{keys_.size(), features, std::move(data_).share(), std::move(columns_).share(),
                std::move(offsets_)};
  return {std::move(keys_), std::move(extras_), std::move(values)};
}

std::pair<std::int64_t, std::int64_t> square_of(std::uint64_t key) {
  return {static_cast<std::int64_t>(key >> 32) - kFarthestSquare,
          static_cast<std::int64_t>(key & 0xFFFFFFFF) - kFarthestSquare};
}

}  // namespace parcella
