#pragma once

#include <cmath>

#include "io/entries.hpp"
#include "parcella/core/error.hpp"
#include "readers/key_index.hpp"

namespace parcella {

/// Sums counts by unit (a bin, patch or cell, known by a key) and feature. A unit also has some
/// sums of the caller's own, its extras. Memory follows the sums, not the rows that were added.
class Tally {
 public:
  /// The share of a tally that one thread makes from some rows.
  class Part {
   public:
    Part(std::size_t extras, std::size_t rows) : width_(extras) { entries_.reserve(rows); }
    /// Returns the unit's extras.
    double* add(std::uint64_t key, Index feature, double count) {
      const Index unit = units_.number(key);
      if (extras_.size() < units_.keys().size() * width_) extras_.resize(extras_.size() + width_);
      entries_.push_back({unit, feature, static_cast<float>(count)});
      return extras_.data() + unit * width_;
    }
    /// Sums the entries of one place, which leaves less to wait for its turn and to be merged.
    Part seal() &&;

   private:
    friend Tally;
    std::size_t width_;
    KeyIndex units_;
    std::vector<Entry> entries_;  ///< Until it is sealed.
    std::vector<RowEntry> sums_;  ///< Unit by unit.
    std::vector<Index> offsets_;
    std::vector<double> extras_;
  };

  struct Result {
    std::vector<std::uint64_t> keys;  ///< Ascending.
    Buffer<double> extras;            ///< Unit by unit.
    Values values;
  };

  explicit Tally(std::size_t extras = 0) : width_(extras) {}
  /// `features` gives the final number of each of the part's own.
  void merge(Part part, std::span<const Index> features);
  Result finish(std::size_t features) &&;

 private:
  /// A merged part's sums, with each unit's number among the recent ones.
  struct Runs {
    std::vector<Index> units;
    std::vector<Index> offsets;
    std::vector<RowEntry> sums;
  };
  /// What has come since the last settling, with the units numbered as they appeared.
  struct Recent {
    KeyIndex units;
    std::vector<Runs> parts;
    std::size_t size = 0;
    std::vector<double> extras;

    /// Each unit's sums, which lie in `storage`. This uses the parts up.
    std::vector<std::span<RowEntry>> gather(Buffer<RowEntry>& storage);
  };

  void settle();

  std::size_t width_;
  Recent recent_;
  // The settled sums, as compressed rows in the order of the keys.
  std::vector<std::uint64_t> keys_;
  std::vector<std::int64_t> offsets_{0};
  Buffer<Index> columns_;
  Buffer<float> data_;
  Buffer<double> extras_;
};

/// `std::floor` is slow without SSE4, which the portable build cannot assume.
inline std::int64_t round_down(double value) {
  const auto whole = static_cast<std::int64_t>(value);
  return whole - static_cast<std::int64_t>(value < static_cast<double>(whole));
}

inline constexpr std::int64_t kFarthestSquare = std::int64_t{1} << 31;

/// The key of the grid's square that holds the point. Keys ascend with x, and then with y.
inline std::uint64_t square_key(double x, double y, double side) {
  std::uint64_t key = 0;
  for (const double squares : {x / side, y / side}) {
    if (!(std::abs(squares) < kFarthestSquare - 1)) {
      fail("the position ({}, {}) is missing or absurdly far out; remove that row", x, y);
    }
    key = key << 32 | static_cast<std::uint64_t>(round_down(squares) + kFarthestSquare);
  }
  return key;
}
/// The square's column and row.
std::pair<std::int64_t, std::int64_t> square_of(std::uint64_t key);

}  // namespace parcella
