#include "parcella/core/linear_algebra.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <stdexcept>

#include "parcella/core/parallel.hpp"
#include "parcella/core/random.hpp"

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

/// Removes from `vector` its part in the first columns of `basis`, and returns that part. The
/// second pass removes what rounding left.
Eigen::VectorXd orthogonalize(const Eigen::MatrixXd& basis, Eigen::Index columns,
                              Eigen::VectorXd& vector) {
  constexpr std::size_t kRowsAtOnce = 8192;
  const auto rows = [&](std::size_t begin, std::size_t end) {
    return basis.block(begin, 0, end - begin, columns);
  };
  Eigen::VectorXd removed = Eigen::VectorXd::Zero(columns);
  for (int pass = 0; pass < 2; ++pass) {
    const auto sums = parallel_sum(
        vector.size(), columns,
        [&](std::size_t begin, std::size_t end, double* own) {
          Eigen::VectorXd::Map(own, columns) +=
              rows(begin, end).transpose() * vector.segment(begin, end - begin);
        },
        kRowsAtOnce);
    const auto part = Eigen::VectorXd::Map(sums.data(), columns);
    parallel_blocks(vector.size(), kRowsAtOnce, [&](std::size_t begin, std::size_t end) {
      vector.segment(begin, end - begin).noalias() -= rows(begin, end) * part;
    });
    removed += part;
  }
  return removed;
}

Eigen::VectorXd fresh_direction(const Eigen::MatrixXd& basis, Eigen::Index columns,
                                Random& random) {
  Eigen::VectorXd vector(basis.rows());
  for (double& value : vector) value = random.uniform() - 0.5;
  orthogonalize(basis, columns, vector);
  return vector.normalized();
}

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
  constexpr int kMostRestarts = 2000;
  constexpr double kTolerance = 1e-6;
  const auto wanted = static_cast<Eigen::Index>(count);
  const auto width = static_cast<Eigen::Index>(std::min(size, 2 * count + 20));
  Random random(kDefaultSeed);
  Eigen::MatrixXd basis(size, width + 1);
  Eigen::MatrixXd projected = Eigen::MatrixXd::Zero(width, width);  // Its lower triangle.
  Eigen::VectorXd image(size);
  basis.col(0) = fresh_direction(basis, 0, random);
  Eigen::Index kept = 0;
  for (int restart = 0; restart < kMostRestarts; ++restart) {
    double left = 0;
    for (Eigen::Index j = kept; j < width; ++j) {
      check_interrupt();
      apply(basis.col(j).data(), image.data());
      const double length = image.norm();
      projected.row(j).head(j + 1) = orthogonalize(basis, j + 1, image);
      left = image.norm();
      // With nothing left, the basis spans an invariant subspace and must go on outside it.
      basis.col(j + 1) =
          left > 1e-12 * length ? image / left : fresh_direction(basis, j + 1, random);
    }
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(projected);
    const Eigen::VectorXd values = solver.eigenvalues().reverse();
    const Eigen::MatrixXd vectors = solver.eigenvectors().rowwise().reverse();
    const double error = left * vectors.row(width - 1).head(wanted).cwiseAbs().maxCoeff();
    if (error <= kTolerance * std::max(std::abs(values[wanted - 1]), 1e-3 * std::abs(values[0]))) {
      return oriented(values.head(wanted), basis.leftCols(width) * vectors.leftCols(wanted));
    }
    // A thick restart (Wu and Simon 2000) keeps the best approximations.
    kept = (wanted + width) / 2;
    basis.leftCols(kept) = basis.leftCols(width) * vectors.leftCols(kept);
    basis.col(kept) = basis.col(width);
    projected.setZero();
    projected.diagonal().head(kept) = values.head(kept);
  }
  throw std::runtime_error("the eigenvalue iteration did not converge");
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
