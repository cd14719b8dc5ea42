#include "parcella/features/outliers.hpp"

#include <cmath>

#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {

Matrix<float> damp_outliers(Matrix<float> rows) {
  const auto means = column_means(rows);
  const std::vector<float> center(means.begin(), means.end());
  std::vector<float> lengths(rows.rows());
  parallel_for(
      rows.rows(),
      [&](std::size_t i) { lengths[i] = std::sqrt(squared_distance(rows.row(i), center)); },
      kCellBlock);
  const auto typical = static_cast<float>(median(lengths));
  parallel_for(
      rows.rows(),
      [&](std::size_t i) {
        const float excess = typical > 0 ? std::max(lengths[i] / typical, 1.0F) : 1;
        const float factor = std::sqrt(std::sqrt(excess)) / excess;
        float* row = rows.row(i).data();
        for (std::size_t j = 0; j < center.size(); ++j) row[j] = (row[j] - center[j]) * factor;
      },
      kCellBlock);
  return rows;
}

}  // namespace parcella
