#include "parcella/features/factors.hpp"

#include <cmath>

#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

constexpr std::size_t kMostFittedCells = 200'000;
/// As shares of the mean variance. The small one lets faint features count, the large one favours
/// strong features, and the two kinds of factors then err in different ways.
constexpr double kUnitRidge = 0.3;
constexpr double kCappedRidge = 3;

/// Rows centred and scaled as they are read, which spares a copy of all features.
class ScaledRows {
 public:
  ScaledRows(const Matrix<float>& features, CellLength length)
      : features_(features), scales_(features.rows()) {
    for (const double mean : column_means(features)) center_.push_back(static_cast<float>(mean));
    parallel_for(
        scales_.size(),
        [&](std::size_t i) { scales_[i] = std::sqrt(squared_distance(features.row(i), center_)); },
        kCellBlock);
    const float cap = length == CellLength::unit ? 0 : static_cast<float>(quantile(scales_, 0.75));
    for (float& scale : scales_) scale = 1 / std::max({scale, cap, 1e-20F});
  }

  void add_to(std::span<float> sum, std::size_t row, float factor) const {
    const float scale = factor * scales_[row];
    const float* values = features_.row(row).data();
    for (std::size_t j = 0; j < sum.size(); ++j) sum[j] += scale * (values[j] - center_[j]);
  }

 private:
  const Matrix<float>& features_;
  std::vector<float> center_;
  std::vector<float> scales_;
};

}  // namespace

std::vector<float> SpatialFactors::signal_weights() const {
  std::vector<float> weights(kFactorColumns);
  for (std::size_t j = 0; j < autocorrelations.size(); ++j) {
    weights[j] = static_cast<float>(std::sqrt(std::max(autocorrelations[j], 1e-3)));
  }
  return weights;
}

Matrix<float> SpatialFactors::weighted_scores() const {
  Matrix<float> weighted = scores;
  const auto weights = signal_weights();
  for (std::size_t i = 0; i < weighted.rows(); ++i) {
    for (std::size_t j = 0; j < kFactorColumns; ++j) weighted(i, j) *= weights[j];
  }
  return weighted;
}

SpatialFactors spatial_factors(const Matrix<float>& features, const Graph& graph,
                               CellLength length) {
  const ScaledRows rows(features, length);
  const std::size_t width = features.cols();
  const std::size_t step = (features.rows() + kMostFittedCells - 1) / kMostFittedCells;
  const std::size_t fitted = features.rows() / step;
  Matrix<float> own(fitted, width);
  Matrix<float> around(fitted, width);
  parallel_for(
      fitted,
      [&](std::size_t i) {
        const auto neighbors = graph.neighbors(i * step);
        rows.add_to(own.row(i), i * step, 1);
        for (const Index neighbor : neighbors) {
          rows.add_to(around.row(i), neighbor, 1 / static_cast<float>(neighbors.size()));
        }
        // A cell without neighbours is paired with an unrelated one, which adds no correlation.
        if (neighbors.empty()) rows.add_to(around.row(i), (i * 7919 + 1) % features.rows(), 1);
      },
      kCellBlock);
  const auto means = column_means(own);
  const auto cross = cross_product(own, around);
  Matrix<double> shared(width, width);
  for (std::size_t i = 0; i < width; ++i) {
    for (std::size_t j = 0; j < width; ++j) {
      shared(i, j) =
          (cross(i, j) + cross(j, i)) / static_cast<double>(2 * fitted) - means[i] * means[j];
    }
  }
  auto total = covariance(own);
  add_ridge(total, length == CellLength::unit ? kUnitRidge : kCappedRidge);
  auto [values, vectors] = generalized_eigen(shared, total);
  values.resize(std::min(width, kFactorColumns));

  // Without structure, the whitened matrix is a Wigner matrix, and this is the edge of its
  // spectrum.
  const double pairs = static_cast<double>(graph.targets.size()) / static_cast<double>(step);
  SpatialFactors factors{Matrix<float>(features.rows(), kFactorColumns), std::move(values),
                         2 * std::sqrt(static_cast<double>(width) / std::max(pairs, 1.0))};
  const std::size_t count = factors.autocorrelations.size();
  factors.loadings = Matrix<float>(vectors.view().slice_cols(0, count));
  const PackedMatrix loadings(factors.loadings);
  parallel_blocks(features.rows(), 512, [&](std::size_t begin, std::size_t end) {
    Matrix<float> block(end - begin, width);
    for (std::size_t i = begin; i < end; ++i) {
      std::transform(means.begin(), means.end(), block.row(i - begin).begin(), std::negate());
      rows.add_to(block.row(i - begin), i, 1);
    }
    multiply_block(block, loadings,
                   factors.scores.view().slice_rows(begin, end).slice_cols(0, count));
  });
  return factors;
}

}  // namespace parcella
