#pragma once

#include <span>

#include "parcella/core/matrix.hpp"

namespace parcella {

struct LogisticOptions {
  int iterations = 30;
  /// The precision of a Gaussian prior on each coefficient of the whitened columns.
  double ridge = 0.3;
};

/// Multinomial logistic regression, by L-BFGS. The result is (columns + 1) × classes, with the
/// intercepts last.
Matrix<float> fit_logistic(const Matrix<float>& rows, std::span<const Index> labels,
                           std::size_t classes, const LogisticOptions& options);

/// Classes × rows.
Matrix<float> logistic_probabilities(const Matrix<float>& rows, const Matrix<float>& coefficients);

}  // namespace parcella
