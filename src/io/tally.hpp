#pragma once

#include "io/entries.hpp"
#include "io/key_index.hpp"

namespace parcella {

/// Sums counts by unit (a bin, patch or cell, known by a key) and feature. A unit also has some
/// sums of the caller's own, its extras. Memory follows the sums, not the rows that were added.
class Tally {
 public:
  /// The share of a tally that one thread makes from some rows.
  class Part {
   public:
    Part(std::size_t extras, std::size_t rows) : width_(extras) { places_.reserve(rows); }
    /// Returns the unit's extras.
    double* add(std::uint64_t key, Index feature, double count);
    /// Gives back what only adding needs, since parts wait for their turn.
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
    Buffer<double> extras;            ///< Unit by unit.
    Values values;
  };

  explicit Tally(std::size_t extras = 0) : width_(extras) {}
  /// `features` gives the final number of each of the part's own.
  void merge(const Part& part, std::span<const Index> features);
  Result finish(std::size_t features) &&;

 private:
  /// What has come since the last settling, with the units numbered as they appeared.
  struct Recent {
    KeyIndex units;
    EntryCollector entries;
    std::vector<double> extras;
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

/// The key of the grid's square that holds the point. Keys ascend with x, and then with y.
std::uint64_t square_key(double x, double y, double side);
/// The square's column and row.
std::pair<std::int64_t, std::int64_t> square_of(std::uint64_t key);

}  // namespace parcella
