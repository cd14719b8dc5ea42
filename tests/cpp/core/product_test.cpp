#include "parcella/core/product.hpp"

#include "support.hpp"

namespace parcella {
namespace {

template <class T>
void expect_product(FloatView a, FloatView b, const Matrix<T>& found, double factor = 1) {
  for (std::size_t i = 0; i < a.rows; ++i) {
    for (std::size_t j = 0; j < b.cols; ++j) {
      double expected = 0;
      for (std::size_t k = 0; k < a.cols; ++k) expected += double{a(i, k)} * b(k, j);
      ASSERT_NEAR(found(i, j), factor * expected, 1e-3) << i << ", " << j;
    }
  }
}

TEST(Product, MatchesThePlainLoopsForAnyShapeAndStride) {
  Random random(1);
  for (Seed trial = 0; trial < 60; ++trial) {
    const std::size_t depth = 1 + random.below(70);
    const auto a = normal_matrix(depth, 1 + random.below(120), trial);
    const auto b = normal_matrix(1 + random.below(80), depth, trial + 100);
    const FloatView left = a.view().transposed();
    const FloatView right = b.view().transposed();
    auto found = multiply(left, right);
    expect_product(left, right, found);
    multiply_block(left, PackedMatrix(right), found.view(), Accumulate::yes);
    expect_product(left, right, found, 2);
  }
}

TEST(Product, CrossProductIsTheSameOnAnyThreadCount) {
  const auto a = normal_matrix(5000, 13, 1);
  const auto b = normal_matrix(5000, 40, 2);
  const auto found = on_threads(1, [&] { return cross_product(a, b); });
  expect_product(a.view().transposed(), b, found);
  EXPECT_EQ(found, on_threads(8, [&] { return cross_product(a, b); }));
}

}  // namespace
}  // namespace parcella
