#include <gtest/gtest.h>

#include <cmath>

#include "methods/extension/hull.hpp"
#include "methods/extension/logistic.hpp"
#include "parcella/core/random.hpp"

namespace parcella {
namespace {

Matrix<float> normal_rows(std::size_t rows, std::size_t cols, Random& random) {
  Matrix<float> matrix(rows, cols);
  for (float& value : matrix.flat()) value = static_cast<float>(random.normal());
  return matrix;
}

TEST(Hull, NoCornerLiesBeyondTheProjection) {
  Random random(1);
  for (const std::size_t count : {1, 3, 40}) {
    const Hull hull(normal_rows(count, 12, random));
    const Matrix<float> point = normal_rows(1, 12, random);
    const auto [weights, residual] = hull.project(point.flat());
    EXPECT_NEAR(std::ranges::fold_left(weights, 0.0, std::plus()), 1, 1e-9);
    EXPECT_GE(std::ranges::min(weights), 0);
    const double reach = dot(point.flat(), residual) - squared_length(residual);
    for (std::size_t d = 0; d < count; ++d) {
      EXPECT_LT(dot(hull.corners().row(d), residual), reach + 1e-2);
    }
  }
}

TEST(Logistic, RecoversTheModelThatDrewTheLabels) {
  Random random(2);
  Matrix<float> rows = normal_rows(8000, 3, random);
  for (std::size_t i = 0; i < rows.rows(); ++i) rows(i, 1) += 2 * rows(i, 0) + 1;
  const Matrix<float> truth = normal_rows(4, 3, random);
  const Matrix<float> expected = logistic_probabilities(rows, truth);
  std::vector<Index> labels;
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    const double drawn = random.uniform();
    labels.push_back(int{drawn > expected(0, i)} + int{drawn > expected(0, i) + expected(1, i)});
  }
  const auto found = logistic_probabilities(rows, fit_logistic(rows, labels, 3, {}));
  double error = 0;
  for (std::size_t i = 0; i < found.flat().size(); ++i) {
    error += std::abs(found.flat()[i] - expected.flat()[i]);
  }
  EXPECT_LT(error / static_cast<double>(found.flat().size()), 0.015);
}

}  // namespace
}  // namespace parcella
