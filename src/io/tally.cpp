#include "io/tally.hpp"

#include <cmath>
#include <cstring>
#include <numeric>

#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

constexpr std::int64_t kFarthestSquare = std::int64_t{1} << 31;
constexpr std::size_t kLeastRecent = 1 << 19;
/// Settling moves all sums, so it waits until the recent entries are this share of them.
constexpr std::size_t kSettledPerRecent = 5;

/// Where a unit is among the settled ones and among the recent ones, or -1.
struct Origin {
  Index settled;
  Index recent;
};

std::vector<Origin> pair_keys(const std::vector<std::uint64_t>& settled,
                              const std::vector<std::uint64_t>& recent) {
  std::vector<Origin> origins;
  origins.reserve(settled.size() + recent.size());
  for (Index a = 0, b = 0; a < std::ssize(settled) || b < std::ssize(recent);) {
    const bool has_a = a < std::ssize(settled);
    const bool has_b = b < std::ssize(recent);
    const bool takes_a = has_a && (!has_b || settled[a] <= recent[b]);
    const bool takes_b = has_b && (!has_a || recent[b] <= settled[a]);
    origins.push_back({takes_a ? a++ : -1, takes_b ? b++ : -1});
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
std::size_t size_of_union(std::span<const Index> a, std::span<const Index> b) {
  std::size_t size = a.size() + b.size();
  if (b.empty()) return size;
  // Files that go gene by gene only ever add to a row's end.
  std::size_t i = std::lower_bound(a.begin(), a.end(), b.front()) - a.begin();
  for (std::size_t j = 0; i < a.size() && j < b.size();) {
    const Index first = a[i];
    const Index second = b[j];
    size -= static_cast<std::size_t>(first == second);
    i += static_cast<std::size_t>(first <= second);
    j += static_cast<std::size_t>(second <= first);
  }
  return size;
}

/// Writes the sum of the two rows so that it ends at `end`, which is not before `own` ends.
void add_backwards(Index* columns, float* data, Stretch own, const Values& recent, Stretch added,
                   std::int64_t end) {
  while (added.end > added.begin) {
    const Index theirs = recent.columns[added.end - 1];
    const Index ours = own.end > own.begin ? columns[own.end - 1] : -1;
    float sum = 0;
    if (ours >= theirs) sum += data[--own.end];
    if (theirs >= ours) sum += recent.data[--added.end];
    columns[--end] = std::max(ours, theirs);
    data[end] = sum;
  }
  const std::int64_t rest = own.end - own.begin;
  if (rest == 0 || end == own.end) return;
  std::memmove(columns + end - rest, columns + own.begin, rest * sizeof(Index));
  std::memmove(data + end - rest, data + own.begin, rest * sizeof(float));
}

}  // namespace

double* Tally::Part::add(std::uint64_t key, Index feature, double count) {
  const Index unit = units_.number(key);
  extras_.resize(units_.keys().size() * width_);
  const std::size_t place = places_.number(std::uint64_t(unit) << 32 | std::uint32_t(feature));
  if (place == entries_.size()) entries_.push_back({unit, feature, 0});
  entries_[place].value += static_cast<float>(count);
  return extras_.data() + unit * width_;
}

void Tally::merge(const Part& part, std::span<const Index> features) {
  std::vector<Index> units;
  units.reserve(part.units_.keys().size());
  for (const std::uint64_t key : part.units_.keys()) units.push_back(recent_.units.number(key));
  recent_.extras.resize(recent_.units.keys().size() * width_);
  for (std::size_t i = 0; i < part.extras_.size(); ++i) {
    recent_.extras[units[i / width_] * width_ + i % width_] += part.extras_[i];
  }
  for (const Entry& entry : part.entries_)
    recent_.entries.add({units[entry.row], features[entry.column], entry.value});
  if (recent_.entries.size() > std::max(kLeastRecent, data_.size() / kSettledPerRecent)) settle();
}

void Tally::settle() {
  Recent recent = std::exchange(recent_, {});
  std::vector<std::uint64_t> keys = recent.units.keys();
  std::sort(keys.begin(), keys.end());
  std::vector<Index> ranks(keys.size());
  for (Index rank = 0; rank < std::ssize(keys); ++rank) ranks[recent.units.find(keys[rank])] = rank;
  recent.entries.renumber_rows(ranks);
  const Values added = std::move(recent.entries).finish(keys.size(), 0);

  const std::vector<Origin> origins = pair_keys(keys_, keys);
  std::vector<std::int64_t> offsets(origins.size() + 1);
  parallel_for(
      origins.size(),
      [&](std::size_t row) {
        offsets[row + 1] = static_cast<std::int64_t>(
            size_of_union(Stretch(offsets_, origins[row].settled).of(columns_.span()),
                          Stretch(added.offsets, origins[row].recent).of(added.columns)));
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
    add_backwards(columns_.data(), data_.data(), {offsets_, own}, added, {added.offsets, other},
                  offsets[row + 1]);
    keys_[row] = own >= 0 ? keys_[own] : keys[other];
    const Index unit = other >= 0 && width_ > 0 ? recent.units.find(keys[other]) : -1;
    for (std::size_t j = 0; j < width_; ++j) {
      extras_[row * width_ + j] = (own >= 0 ? extras_[own * width_ + j] : 0) +
                                  (unit >= 0 ? recent.extras[unit * width_ + j] : 0);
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

std::uint64_t square_key(double x, double y, double side) {
  std::uint64_t key = 0;
  for (const double position : {x, y}) {
    const double square = std::floor(position / side);
    if (!(std::abs(square) < kFarthestSquare)) {
      fail("the position ({}, {}) is missing or absurdly far out; remove that row", x, y);
    }
    key =
        key << 32 | static_cast<std::uint64_t>(static_cast<std::int64_t>(square) + kFarthestSquare);
  }
  return key;
}

std::pair<std::int64_t, std::int64_t> square_of(std::uint64_t key) {
  return {static_cast<std::int64_t>(key >> 32) - kFarthestSquare,
          static_cast<std::int64_t>(key & 0xFFFFFFFF) - kFarthestSquare};
}

}  // namespace parcella
