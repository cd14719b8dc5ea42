#pragma once

#include <span>
#include <vector>

#include "parcella/core/matrix.hpp"

namespace parcella {

/// Interpolates linearly between order statistics, as NumPy does. `values` must not be empty.
double quantile(std::vector<float> values, double share);
inline double median(std::vector<float> values) {
  return quantile(std::move(values), 0.5);
}

std::vector<double> column_means(FloatView matrix);

/// Divides by the number of rows.
Matrix<double> covariance(FloatView matrix);

/// Row g is the mean of the rows labelled g, or zero if there is none. Negative labels are skipped.
Matrix<float> group_means(const Matrix<float>& matrix, std::span<const Index> labels,
                          std::size_t groups);

/// Subtracts from each row the row of `offsets` that its label names.
void subtract_rows(Matrix<float>& matrix, std::span<const Index> labels,
                   const Matrix<float>& offsets);

/// How often each label from 0 to the largest occurs. Negative labels are skipped.
std::vector<std::size_t> count_labels(std::span<const Index> labels);

/// Renumbers the labels from 0 by falling size, then by first row, and returns how many there are.
/// Negative labels stay as they are.
std::size_t number_by_size(std::span<Index> labels);

}  // namespace parcella
