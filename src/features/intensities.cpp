#include "parcella/features/intensities.hpp"

#include <cmath>

#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/core/vector_math.hpp"
#include "parcella/features/batch.hpp"

namespace parcella {
namespace {

std::vector<double> column_deviations(const Matrix<float>& values, std::span<const double> means) {
  const std::size_t width = values.cols();
  auto deviations =
      parallel_sum(values.rows(), width, [&](std::size_t begin, std::size_t end, double* sums) {
        for (std::size_t i = begin; i < end; ++i) {
          for (std::size_t j = 0; j < width; ++j) {
            sums[j] += (values(i, j) - means[j]) * (values(i, j) - means[j]);
          }
        }
      });
  for (double& value : deviations) value = std::sqrt(value / static_cast<double>(values.rows()));
  return deviations;
}

/// A marker in evenly spaced cells.
std::vector<float> drawn_column(const Matrix<float>& intensities, std::size_t marker,
                                std::size_t most) {
  const std::size_t step = (intensities.rows() + most - 1) / most;
  std::vector<float> column;
  for (std::size_t i = 0; i < intensities.rows(); i += step) {
    column.push_back(intensities(i, marker));
  }
  return column;
}

}  // namespace

std::vector<double> trimmed_means(const Matrix<float>& intensities) {
  // Values are capped at this many times the marker's 99th percentile.
  constexpr double kMostOverHigh = 100;
  const std::size_t width = intensities.cols();
  std::vector<double> limits(width);
  parallel_for(width, [&](std::size_t marker) {
    const double high = quantile(drawn_column(intensities, marker, 1000), 0.99);
    limits[marker] = high > 0 ? kMostOverHigh * high : INFINITY;
  });
  const auto add = [&](std::size_t begin, std::size_t end, double* sums) {
    for (std::size_t i = begin; i < end; ++i) {
      for (std::size_t j = 0; j < width; ++j) {
        sums[j] += std::clamp<double>(intensities(i, j), -limits[j], limits[j]);
      }
    }
  };
  auto means = parallel_sum(intensities.rows(), width, add);
  for (double& mean : means) mean /= static_cast<double>(intensities.rows());
  return means;
}

std::vector<float> intensity_cofactors(const Matrix<float>& intensities) {
  const auto means = trimmed_means(intensities);
  std::vector<float> cofactors(intensities.cols());
  parallel_for(cofactors.size(), [&](std::size_t marker) {
    const double low = quantile(drawn_column(intensities, marker, 20'000), 0.2);
    const double background = std::max(low, std::abs(means[marker]) / 20);
    cofactors[marker] = background > 0 ? static_cast<float>(5 * background) : 1;
  });
  return cofactors;
}

std::vector<float> logarithmic_cofactors(const Matrix<float>& intensities) {
  auto cofactors = intensity_cofactors(intensities);
  for (float& cofactor : cofactors) cofactor /= 10;
  return cofactors;
}

void compress_intensities(Matrix<float>& intensities, std::span<const float> cofactors) {
  const std::size_t width = intensities.cols();
  parallel_blocks(intensities.rows(), kCellBlock, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      for (std::size_t j = 0; j < width; ++j) intensities(i, j) /= cofactors[j];
    }
    apply_asinh(intensities.flat().subspan(begin * width, (end - begin) * width));
  });
}

Scaling standardize(Matrix<float>& values) {
  const auto means = column_means(values);
  const std::vector<float> center(means.begin(), means.end());
  std::vector<float> scales;
  for (const double deviation : column_deviations(values, means)) {
    scales.push_back(deviation > 1e-7 ? static_cast<float>(1 / deviation) : 0);
  }
  parallel_for(
      values.rows(),
      [&](std::size_t i) {
        float* row = values.row(i).data();
        for (std::size_t j = 0; j < scales.size(); ++j) row[j] = (row[j] - center[j]) * scales[j];
      },
      kCellBlock);
  return {means, {scales.begin(), scales.end()}};
}

void equalize_gains(Matrix<float>& intensities, std::span<const Index> batches, std::size_t count,
                    std::uint64_t seed) {
  const auto rows = balanced_rows(batches, count, seed);
  Matrix<float> logged = take_rows(intensities, rows);
  compress_intensities(logged, logarithmic_cofactors(logged));
  const auto deviations = column_deviations(logged, column_means(logged));
  standardize(logged);

  std::vector<Index> batch_of_row(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) batch_of_row[i] = batches[rows[i]];
  Matrix<float> factors = batch_shifts(logged, batch_of_row, count, seed);
  for (std::size_t batch = 0; batch < count; ++batch) {
    for (std::size_t j = 0; j < deviations.size(); ++j) {
      factors(batch, j) = static_cast<float>(std::exp(-factors(batch, j) * deviations[j]));
    }
  }
  parallel_for(
      intensities.rows(),
      [&](std::size_t i) {
        for (std::size_t j = 0; j < factors.cols(); ++j)
          intensities(i, j) *= factors(batches[i], j);
      },
      kCellBlock);
}

}  // namespace parcella
