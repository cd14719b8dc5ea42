#pragma once

#include <span>
#include <vector>

#include "parcella/features/measurements.hpp"

namespace parcella {

/// Positions of enough evenly spaced ones among `count` cells to tell each feature's mean and
/// variance. The sparser the values, the more cells that takes.
std::vector<Index> telling_rows(const Values& values, std::size_t count);

/// Chosen cells and features of a matrix, normalised as they are read, so that no second copy of a
/// large sparse matrix is needed.
class NormalizedRows {
 public:
  /// With `scales`, one per cell, a value v is read as log(1 + scale · v).
  NormalizedRows(Values values, std::span<const Index> cells, std::span<const Index> features,
                 std::vector<float> scales = {});
  /// The same, less the offsets of the cells' tiles.
  NormalizedRows(const Measurements& measured, std::span<const Index> cells,
                 std::span<const Index> features, std::vector<float> scales = {});
  /// All of a matrix, as it is.
  explicit NormalizedRows(Matrix<float> values);

  /// Those of the rows, in that order.
  NormalizedRows subset(std::span<const Index> rows) const;

  /// Enough evenly spaced rows to tell each column's mean and variance; all of a small matrix.
  NormalizedRows thinned() const;

  std::size_t rows() const { return cells_.size(); }
  std::size_t cols() const { return cols_; }

  /// A row's values that are not zero. They last until the thread reads another row.
  struct Entries {
    const Index* columns;
    const float* values;
    std::size_t size;
  };
  Entries entries(std::size_t row) const;

  /// Calls visit(column, value) for each of the row's entries.
  template <class Visit>
  void for_each_nonzero(std::size_t row, Visit&& visit) const {
    const auto [columns, values, size] = entries(row);
    for (std::size_t i = 0; i < size; ++i) visit(columns[i], values[i]);
  }

  struct Moments {
    std::vector<double> means;
    std::vector<double> variances;  ///< Divided by the number of rows.
  };
  Moments moments() const;

  /// Row g is the mean of the rows, each weighted by its entry in column g of `memberships`.
  Matrix<float> weighted_means(const Matrix<float>& memberships) const;
  /// Each column's mean before the logarithm.
  std::vector<float> levels() const;

  /// A block of rows, made dense.
  Matrix<float> dense(std::size_t begin, std::size_t end) const;
  /// The share of values that are not zero, estimated from a few rows.
  double density() const;

 private:
  Values values_;
  std::vector<Index> cells_;
  std::vector<Index> column_of_;
  std::size_t cols_;
  std::vector<float> scales_;
  std::shared_ptr<const TileOffsets> offsets_;
};

}  // namespace parcella
