#include "parcella/core/statistics.hpp"

#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"

namespace parcella {

double quantile(std::vector<float> values, double share) {
  const double position = share * static_cast<double>(values.size() - 1);
  const auto rank = static_cast<std::size_t>(position);
  const auto lower = values.begin() + rank;
  std::nth_element(values.begin(), lower, values.end());
  if (rank + 1 == values.size()) return *lower;
  const double upper = *std::min_element(lower + 1, values.end());
  return *lower + (upper - *lower) * (position - static_cast<double>(rank));
}

std::vector<double> column_means(FloatView matrix) {
  auto means =
      parallel_sum(matrix.rows, matrix.cols, [&](std::size_t begin, std::size_t end, double* sums) {
        for (std::size_t i = begin; i < end; ++i) {
          for (std::size_t j = 0; j < matrix.cols; ++j) sums[j] += matrix(i, j);
        }
      });
  for (double& mean : means) mean /= static_cast<double>(std::max<std::size_t>(matrix.rows, 1));
  return means;
}

Matrix<double> covariance(FloatView matrix) {
  const std::size_t width = matrix.cols;
  const auto means = column_means(matrix);
  const auto add = [&](std::size_t begin, std::size_t end, double* sums) {
    for (std::size_t row = begin; row < end; row += kCellBlock) {
      Matrix<float> centered(matrix.slice_rows(row, std::min(end, row + kCellBlock)));
      for (std::size_t i = 0; i < centered.rows(); ++i) {
        for (std::size_t j = 0; j < width; ++j) centered(i, j) -= static_cast<float>(means[j]);
      }
      const auto share = cross_product(centered, centered);
      for (std::size_t j = 0; j < width * width; ++j) {
        sums[j] += share.data()[j] / static_cast<double>(matrix.rows);
      }
    }
  };
  return {width, width, parallel_sum(matrix.rows, width * width, add, kCellBlock)};
}

Matrix<float> group_means(const Matrix<float>& matrix, std::span<const Index> labels,
                          std::size_t groups) {
  const std::size_t width = matrix.cols();
  const auto add = [&](std::size_t begin, std::size_t end, double* sums) {
    for (std::size_t i = begin; i < end; ++i) {
      if (labels[i] < 0) continue;
      double* group = sums + labels[i] * (width + 1);
      const float* row = matrix.row(i).data();
      for (std::size_t j = 0; j < width; ++j) group[j] += row[j];
      group[width] += 1;
    }
  };
  const auto sums =
      parallel_sum(matrix.rows(), groups * (width + 1), add, std::max(kCellBlock, 16 * groups));
  Matrix<float> means(groups, width);
  for (std::size_t g = 0; g < groups; ++g) {
    const double* group = &sums[g * (width + 1)];
    for (std::size_t j = 0; j < width; ++j) {
      means(g, j) = static_cast<float>(group[j] / std::max(group[width], 1.0));
    }
  }
  return means;
}

void subtract_rows(Matrix<float>& matrix, std::span<const Index> labels,
                   const Matrix<float>& offsets) {
  parallel_for(
      matrix.rows(),
      [&](std::size_t i) {
        for (std::size_t j = 0; j < matrix.cols(); ++j) matrix(i, j) -= offsets(labels[i], j);
      },
      kCellBlock);
}

std::vector<std::size_t> count_labels(std::span<const Index> labels) {
  std::vector<std::size_t> counts;
  for (const Index label : labels) {
    if (label < 0) continue;
    if (static_cast<std::size_t>(label) >= counts.size()) counts.resize(label + 1);
    ++counts[label];
  }
  return counts;
}

std::size_t number_by_size(std::span<Index> labels) {
  const auto counts = count_labels(labels);
  std::vector<Index> number(counts.size(), -1);
  std::vector<Index> order;
  for (const Index label : labels) {
    if (label < 0 || number[label] == 0) continue;
    number[label] = 0;
    order.push_back(label);
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return counts[a] > counts[b]; });
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    number[order[rank]] = static_cast<Index>(rank);
  }
  for (Index& label : labels) {
    if (label >= 0) label = number[label];
  }
  return order.size();
}

}  // namespace parcella
