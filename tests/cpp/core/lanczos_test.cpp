#include <cmath>

#include "parcella/core/linear_algebra.hpp"
#include "support.hpp"

namespace parcella {
namespace {

/// A symmetric matrix with those eigenvalues, and random eigenvectors.
Matrix<double> with_spectrum(const std::vector<double>& values, Seed seed) {
  const Matrix<double> noise(normal_matrix(values.size(), values.size(), seed).view());
  const Matrix<double> vectors = symmetric_eigen(product(noise, noise.view().transposed())).vectors;
  Matrix<double> scaled = vectors;
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (std::size_t j = 0; j < values.size(); ++j) scaled(i, j) *= values[j];
  }
  return product(scaled, vectors.view().transposed());
}

EigenPairs lanczos(const Matrix<double>& matrix, std::size_t count) {
  return largest_eigen(matrix.rows(), count, [&](const double* vector, double* image) {
    std::ranges::copy(product(matrix, {vector, matrix.rows(), 1, 1}).flat(), image);
  });
}

/// Vectors of a repeated eigenvalue are not unique, so they are checked by what defines them.
void expect_largest_pairs(const Matrix<double>& matrix, std::size_t count) {
  const EigenPairs dense = symmetric_eigen(matrix);
  const EigenPairs found = lanczos(matrix, count);
  const double tolerance = 1e-5 * std::abs(dense.values[0]);
  ASSERT_EQ(found.values.size(), count);
  const Matrix<double> images = product(matrix, found.vectors);
  const Matrix<double> gram = product(found.vectors.view().transposed(), found.vectors);
  for (std::size_t j = 0; j < count; ++j) {
    EXPECT_NEAR(found.values[j], dense.values[j], tolerance) << j;
    for (std::size_t i = 0; i < matrix.rows(); ++i) {
      ASSERT_NEAR(images(i, j), found.values[j] * found.vectors(i, j), tolerance) << j;
    }
    for (std::size_t i = 0; i < count; ++i) ASSERT_NEAR(gram(i, j), i == j ? 1 : 0, 1e-9);
  }
}

template <class Value>
std::vector<double> spectrum(std::size_t size, Value value) {
  std::vector<double> values(size);
  for (std::size_t i = 0; i < size; ++i) values[i] = value(static_cast<double>(i));
  return values;
}

TEST(Lanczos, GivesTheDenseSolversVectorsWithTheirSigns) {
  const auto matrix = with_spectrum(spectrum(80, [](double i) { return 1 / (1 + i); }), 1);
  const EigenPairs dense = symmetric_eigen(matrix);
  const EigenPairs found = lanczos(matrix, 6);
  for (std::size_t j = 0; j < 6; ++j) {
    EXPECT_NEAR(found.values[j], 1.0 / (1 + j), 1e-9);
    for (std::size_t i = 0; i < 80; ++i)
      ASSERT_NEAR(found.vectors(i, j), dense.vectors(i, j), 1e-5);
  }
}

TEST(Lanczos, MatchesTheDenseSolverForAnySizeAndCount) {
  Random random(2);
  for (Seed trial = 0; trial < 20; ++trial) {
    const std::size_t size = 2 + random.below(50);
    const auto values = spectrum(size, [&](double) { return std::exp(random.normal()); });
    expect_largest_pairs(with_spectrum(values, trial), 1 + random.below(size - 1));
  }
}

TEST(Lanczos, RestartsOnACrowdedSpectrumAndPassesOverLargeNegativeValues) {
  const auto crowded = spectrum(120, [](double i) { return i < 110 ? 1 - i * i / 12000 : -3; });
  expect_largest_pairs(with_spectrum(crowded, 3), 4);
}

TEST(Lanczos, GoesOnOutsideAnInvariantSubspace) {
  expect_largest_pairs(with_spectrum(spectrum(60, [](double i) { return i < 3 ? 3 - i : 0; }), 4),
                       8);
  expect_largest_pairs(with_spectrum(spectrum(60, [](double i) { return i < 4 ? 2 : 1; }), 5), 6);
  expect_largest_pairs(Matrix<double>(30, 30), 3);
}

// Exact repeats are another matter: like any method that starts from one vector, this may miss
// them.
TEST(Lanczos, SeparatesEigenvaluesThatAlmostCoincide) {
  const auto values = spectrum(120, [](double i) { return i < 3 ? 1 - 1e-4 * i : 0.9 - i / 150; });
  expect_largest_pairs(with_spectrum(values, 6), 6);
}

}  // namespace
}  // namespace parcella
