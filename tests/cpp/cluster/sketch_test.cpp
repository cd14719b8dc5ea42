#include "parcella/cluster/sketch.hpp"

#include <gtest/gtest.h>

namespace parcella {
namespace {

TEST(Sketch, DrawsRareRowsOftenAndKeepsTheirWeightTrue) {
  constexpr Index kRare = 100;
  Matrix<float> points(100'000, 2);
  Random random(1);
  for (float& value : points.flat()) value = static_cast<float>(random.normal());
  for (Index i = 0; i < kRare; ++i) points(i, 1) += 30;
  const Sketch sketch = draw(whole_sketch(points), 1000, random);
  int drawn = 0;
  double rare_weight = 0;
  double total = 0;
  for (std::size_t i = 0; i < sketch.rows.size(); ++i) {
    total += sketch.weights[i];
    if (sketch.rows[i] >= kRare) continue;
    ++drawn;
    rare_weight += sketch.weights[i];
  }
  EXPECT_GT(drawn, 50);  // An even draw would have one.
  EXPECT_NEAR(rare_weight, kRare, 10);
  EXPECT_NEAR(total, 100'000, 4000);
}

}  // namespace
}  // namespace parcella
