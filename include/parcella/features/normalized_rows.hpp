#pragma once

#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "parcella/core/values.hpp"

namespace parcella {

/// Chosen cells and features of a matrix, normalised as they are read, so that no second copy of a
/// large sparse matrix is needed.
class NormalizedRows {
 public:
  /// With `scales`, one per cell, a value v is read as log(1 + scale · v).
  NormalizedRows(Values values, std::span<const Index> cells, std::span<const Index> features,
                 std::vector<float> scales = {});
  /// All of a matrix, as it is.
  explicit NormalizedRows(Matrix<float> values);

  /// Those of the rows, in that order.
  NormalizedRows subset(std::span<const Index> rows) const;

  std::size_t rows() const { return cells_.size(); }
  std::size_t cols() const { return cols_; }

  /// Calls visit(column, value) for each value of the row that is not zero.
  template <class Visit>
  void for_each_nonzero(std::size_t row, Visit&& visit) const {
    const bool is_logged = !scales_.empty();
    const float scale = is_logged ? scales_[row] : 1;
    // A row repeats a few small counts, so each one's logarithm is taken once.
    std::array<float, 16> logs{};
    const auto logged = [&](float value) {
      const int count = value > 0 && value < logs.size() ? static_cast<int>(value) : 0;
      if (static_cast<float>(count) != value) return std::log(1 + scale * value);
      if (logs[count] == 0) logs[count] = std::log(1 + scale * value);
      return logs[count];
    };
    values_.for_each_nonzero(cells_[row], [&](Index feature, float value) {
      const Index column = column_of_[feature];
      if (column >= 0) visit(column, is_logged ? logged(value) : value);
    });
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
};

}  // namespace parcella
