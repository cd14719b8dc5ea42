#pragma once

#include <functional>
#include <vector>

#include "parcella/core/matrix.hpp"

namespace parcella {

// Small dense problems in double precision. Eigen stays behind this header because it
// takes long to compile.

struct EigenPairs {
  std::vector<double> values;  ///< Descending.
  Matrix<double> vectors;      ///< One per column, its largest entry positive.
};

EigenPairs symmetric_eigen(const Matrix<double>& matrix);

/// Solves a·v = λ·b·v for positive definite b, with vᵀ·b·v = 1.
EigenPairs generalized_eigen(const Matrix<double>& a, const Matrix<double>& b);

/// The `count` largest eigenvalues of the symmetric operator apply(in, out), by Lanczos iteration.
/// `count` must be less than `size`.
EigenPairs largest_eigen(std::size_t size, std::size_t count,
                         const std::function<void(const double*, double*)>& apply);

/// The lower triangle L with L·Lᵀ = matrix, which must be positive definite.
Matrix<double> cholesky(const Matrix<double>& matrix);

/// x with a·x = b, for positive definite a.
Matrix<double> solve(const Matrix<double>& a, const Matrix<double>& b);

Matrix<double> product(MatrixView<const double> a, MatrixView<const double> b);

/// Adds `share` of the mean diagonal entry to the diagonal, which makes a covariance invertible.
void add_ridge(Matrix<double>& matrix, double share);

}  // namespace parcella
