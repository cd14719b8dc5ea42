#pragma once

#include "parcella/core/random.hpp"
#include "parcella/core/values.hpp"

namespace parcella {

/// Draws genes in proportion to a row of levels.
class GeneLottery {
 public:
  explicit GeneLottery(Matrix<float> levels);

  std::size_t genes() const { return sums_.cols(); }
  Index draw(std::size_t row, Random& random) const;

 private:
  Matrix<float> sums_;  ///< The levels, summed along each row.
  /// The gene at the start of each of many equal stretches of a row, where a search can begin.
  Matrix<Index> guides_;
};

/// Compressed sparse rows under construction.
struct CountRows {
  std::vector<std::int64_t> sizes;
  std::vector<Index> genes;
  std::vector<float> counts;
};

/// Counts one cell's molecules at a time.
class MoleculeCounter {
 public:
  explicit MoleculeCounter(std::size_t genes) : counts_(genes), seen_(genes / 64 + 1) {}

  void add(Index gene) {
    ++counts_[gene];
    seen_[gene / 64] |= std::uint64_t{1} << gene % 64;
  }
  /// Appends the cell, with its genes ascending, and starts the next.
  void finish_cell(CountRows& rows);

 private:
  std::vector<Index> counts_;
  std::vector<std::uint64_t> seen_;  ///< A bit per gene.
};

Values join_rows(std::vector<CountRows> blocks, std::size_t genes);

}  // namespace parcella
