#pragma once

#include <gtest/gtest.h>

#include "parcella/core/parallel.hpp"
#include "parcella/core/random.hpp"

namespace parcella {

inline Matrix<float> normal_matrix(std::size_t rows, std::size_t cols, Seed seed) {
  Random random(seed);
  Matrix<float> matrix(rows, cols);
  for (float& value : matrix.flat()) value = static_cast<float>(random.normal());
  return matrix;
}

template <class Work>
auto on_threads(int threads, Work&& work) {
  decltype(work()) result;
  run_with_threads(threads, {}, [&] { result = work(); });
  return result;
}

}  // namespace parcella
