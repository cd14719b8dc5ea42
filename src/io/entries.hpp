#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "io/buffer.hpp"

namespace parcella {

struct Entry {
  Index row;
  Index column;
  float value;
};

/// A sparse matrix from entries in any order, in one and a half times the matrix's own memory.
class EntryCollector {
 public:
  void add(const Entry& entry) {
    rows_.push_back(entry.row);
    columns_.push_back(entry.column);
    data_.push_back(entry.value);
  }
  void renumber_rows(std::span<const Index> new_rows);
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

/// Numbers keys in order of appearance.
class KeyIndex {
 public:
  Index number(std::uint64_t key) {
    Slot& slot = slots_[slot_of(key)];
    if (slot.number >= 0) return slot.number;
    slot = {key, static_cast<Index>(keys_.size())};
    keys_.push_back(key);
    if (2 * keys_.size() > slots_.size()) reserve(keys_.size());
    return static_cast<Index>(keys_.size() - 1);
  }
  void reserve(std::size_t count) {
    slots_.assign(std::bit_ceil(2 * count + 2), {});
    for (std::size_t i = 0; i < keys_.size(); ++i)
      slots_[slot_of(keys_[i])] = {keys_[i], static_cast<Index>(i)};
  }
  /// The number, or -1.
  Index find(std::uint64_t key) const { return slots_[slot_of(key)].number; }
  /// After this, only `keys` may be called.
  void forget_slots() { slots_ = std::vector<Slot>(); }
  const std::vector<std::uint64_t>& keys() const { return keys_; }

 private:
  struct Slot {
    std::uint64_t key = 0;
    Index number = -1;
  };

  std::size_t slot_of(std::uint64_t key) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = (key ^ key >> 29) * 0x9E3779B97F4A7C15 >> 32 & mask;
    while (slots_[at].number >= 0 && slots_[at].key != key) at = (at + 1) & mask;
    return at;
  }

  std::vector<Slot> slots_ = std::vector<Slot>(64);
  std::vector<std::uint64_t> keys_;
};

/// Sums counts by unit (a bin, patch or cell, known by a key) and feature. A unit also has some
/// sums of the caller's own, its extras.
class Tally {
 public:
  /// The share of a tally that one thread makes from some rows.
  class Part {
   public:
    Part(std::size_t extras, std::size_t rows) : width_(extras) { places_.reserve(rows); }
    /// Returns the unit's extras.
    double* add(std::uint64_t key, Index feature, double count);
    /// Gives back what only adding needs, since many parts wait for their turn.
    Part seal() && {
      places_ = {};
      units_.forget_slots();
      return std::move(*this);
    }

   private:
    friend Tally;
    std::size_t width_;
    KeyIndex units_;
    KeyIndex places_;
    std::vector<Entry> entries_;
    std::vector<double> extras_;
  };

  struct Result {
    std::vector<std::uint64_t> keys;  ///< Ascending.
    Matrix<double> extras;
    Values values;
  };

  explicit Tally(std::size_t extras = 0) : width_(extras) {}
  /// `features` gives the final number of each of the part's own.
  void merge(const Part& part, std::span<const Index> features);
  Result finish(std::size_t features) &&;

 private:
  std::size_t width_;
  KeyIndex units_;
  EntryCollector entries_;
  std::vector<double> extras_;
};

/// The key of the grid's square that holds the point. Keys ascend with x, and then with y.
std::uint64_t square_key(double x, double y, double side);
/// The square's column and row.
std::pair<std::int64_t, std::int64_t> square_of(std::uint64_t key);

}  // namespace parcella
