#include "parcella/core/linear_algebra.hpp"

#include <Spectra/SymEigsSolver.h>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <stdexcept>

#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

Eigen::MatrixXd to_eigen(MatrixView<const double> matrix) {
  Eigen::MatrixXd copy(matrix.rows, matrix.cols);
  for (std::size_t j = 0; j < matrix.cols; ++j) {
    for (std::size_t i = 0; i < matrix.rows; ++i) copy(i, j) = matrix(i, j);
  }
  return copy;
}

Matrix<double> from_eigen(const Eigen::MatrixXd& matrix) {
  const auto rows = static_cast<std::size_t>(matrix.rows());
  const auto cols = static_cast<std::size_t>(matrix.cols());
  return Matrix<double>(MatrixView<const double>{matrix.data(), rows, cols, 1, rows});
}

/// An eigenvector's sign is arbitrary, so one is fixed.
EigenPairs oriented(const Eigen::VectorXd& values, Eigen::MatrixXd vectors) {
  for (Eigen::Index j = 0; j < vectors.cols(); ++j) {
    if (-vectors.col(j).minCoeff() > vectors.col(j).maxCoeff()) vectors.col(j) *= -1;
  }
  return {{values.begin(), values.end()}, from_eigen(vectors)};
}

Eigen::LLT<Eigen::MatrixXd> factorize(const Matrix<double>& matrix) {
  Eigen::LLT<Eigen::MatrixXd> factors(to_eigen(matrix));
  if (factors.info() != Eigen::Success) throw std::domain_error("matrix is not positive definite");
  return factors;
}

struct Operator {
  using Scalar = double;
  Eigen::Index size;
  const std::function<void(const double*, double*)>& apply;

  Eigen::Index rows() const { return size; }
  Eigen::Index cols() const { return size; }
  void perform_op(const double* in, double* out) const {
    check_interrupt();
    apply(in, out);
  }
};

}  // namespace

EigenPairs symmetric_eigen(const Matrix<double>& matrix) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(to_eigen(matrix));
  return oriented(solver.eigenvalues().reverse(), solver.eigenvectors().rowwise().reverse());
}

EigenPairs generalized_eigen(const Matrix<double>& a, const Matrix<double>& b) {
  const auto factors = factorize(b);
  Eigen::MatrixXd whitened = to_eigen(a);
  factors.matrixL().solveInPlace(whitened);
  whitened.transposeInPlace();
  factors.matrixL().solveInPlace(whitened);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(whitened);
  Eigen::MatrixXd vectors = solver.eigenvectors().rowwise().reverse();
  factors.matrixU().solveInPlace(vectors);
  return oriented(solver.eigenvalues().reverse(), vectors);
}

EigenPairs largest_eigen(std::size_t size, std::size_t count,
                         const std::function<void(const double*, double*)>& apply) {
  Operator matrix{static_cast<Eigen::Index>(size), apply};
  const auto basis = static_cast<Eigen::Index>(std::min(size, 2 * count + 20));
  Spectra::SymEigsSolver<Operator> solver(matrix, static_cast<Eigen::Index>(count), basis);
  solver.init();
  solver.compute(Spectra::SortRule::LargestAlge, 2000, 1e-6);
  if (solver.info() != Spectra::CompInfo::Successful) {
    throw std::runtime_error("the eigenvalue iteration did not converge");
  }
  return oriented(solver.eigenvalues(), solver.eigenvectors());
}

Matrix<double> cholesky(const Matrix<double>& matrix) {
  return from_eigen(factorize(matrix).matrixL());
}

Matrix<double> solve(const Matrix<double>& a, const Matrix<double>& b) {
  return from_eigen(factorize(a).solve(to_eigen(b)));
}

Matrix<double> product(MatrixView<const double> a, MatrixView<const double> b) {
  return from_eigen(to_eigen(a) * to_eigen(b));
}

void add_ridge(Matrix<double>& matrix, double share) {
  double trace = 0;
  for (std::size_t j = 0; j < matrix.rows(); ++j) trace += matrix(j, j);
  const double ridge = share * (trace > 0 ? trace / static_cast<double>(matrix.rows()) : 1);
  for (std::size_t j = 0; j < matrix.rows(); ++j) matrix(j, j) += ridge;
}

}  // namespace parcella
