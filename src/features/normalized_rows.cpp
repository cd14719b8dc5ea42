#include "parcella/features/normalized_rows.hpp"

#include "parcella/core/parallel.hpp"

namespace parcella {

NormalizedRows::NormalizedRows(Values values, std::span<const Index> cells,
                               std::span<const Index> features, std::vector<float> scales)
    : values_(std::move(values)),
      cells_(cells.begin(), cells.end()),
      column_of_(values_.cols, -1),
      cols_(features.size()),
      scales_(std::move(scales)) {
  for (std::size_t j = 0; j < cols_; ++j) column_of_[features[j]] = static_cast<Index>(j);
}

NormalizedRows::Moments NormalizedRows::moments() const {
  const auto sums = parallel_sum(rows(), 2 * cols_, [&](std::size_t begin, std::size_t end, double* out) {
    for (std::size_t row = begin; row < end; ++row) {
      for_each_nonzero(row, [out](Index column, double value) {
        out[2 * column] += value;
        out[2 * column + 1] += value * value;
      });
    }
  });
  Moments moments;
  for (std::size_t j = 0; j < cols_; ++j) {
    const double mean = sums[2 * j] / static_cast<double>(rows());
    moments.means.push_back(mean);
    moments.variances.push_back(std::max(0.0, sums[2 * j + 1] / static_cast<double>(rows()) - mean * mean));
  }
  return moments;
}

Matrix<float> NormalizedRows::dense(std::size_t begin, std::size_t end) const {
  Matrix<float> block(end - begin, cols_);
  parallel_for(
      block.rows(),
      [&](std::size_t row) {
        float* out = block.row(row).data();
        for_each_nonzero(begin + row, [out](Index column, float value) { out[column] = value; });
      },
      1 + 32 * kCellBlock / (cols_ + 1));
  return block;
}

double NormalizedRows::density() const {
  double filled = 0;
  double seen = 0;
  for (std::size_t row = 0; row < rows(); row += 1 + rows() / 200) {
    for_each_nonzero(row, [&](Index /*column*/, float /*value*/) { ++filled; });
    seen += static_cast<double>(cols_);
  }
  return seen > 0 ? filled / seen : 0;
}

}  // namespace parcella
