#include "parcella/features/neighborhood.hpp"

#include "parcella/core/parallel.hpp"

namespace parcella {

Matrix<float> neighborhood_means(const Graph& graph, Matrix<float> values, int rounds) {
  const std::size_t width = values.cols();
  Matrix<float> means(values.rows(), width);
  for (int round = 0; round < rounds; ++round) {
    parallel_for(
        values.rows(),
        [&](std::size_t cell) {
          float* mean = means.row(cell).data();
          std::copy_n(values.row(cell).data(), width, mean);
          for (const Index neighbor : graph.neighbors(cell)) {
            const float* other = values.row(neighbor).data();
            for (std::size_t j = 0; j < width; ++j) mean[j] += other[j];
          }
          const float share = 1 / static_cast<float>(graph.degree(cell) + 1);
          for (std::size_t j = 0; j < width; ++j) mean[j] *= share;
        },
        kCellBlock);
    std::swap(values, means);
  }
  return values;
}

}  // namespace parcella
