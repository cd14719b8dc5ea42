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

NormalizedRows::NormalizedRows(Matrix<float> values)
    : values_(Values::dense(std::move(values))),
      cells_(first_indices(values_.rows)),
      column_of_(first_indices(values_.cols)),
      cols_(values_.cols) {}

NormalizedRows NormalizedRows::subset(std::span<const Index> rows) const {
  NormalizedRows part = *this;
  part.cells_ = take(cells_, rows);
  if (!scales_.empty()) part.scales_ = take(scales_, rows);
  return part;
}

Matrix<float> NormalizedRows::weighted_means(const Matrix<float>& memberships) const {
  const std::size_t groups = memberships.cols();
  const auto add = [&](std::size_t begin, std::size_t end, double* sums) {
    for (std::size_t row = begin; row < end; ++row) {
      for (std::size_t group = 0; group < groups; ++group) {
        const double weight = memberships(row, group);
        if (weight == 0) continue;
        double* out = sums + group * (cols_ + 1);
        for_each_nonzero(row, [=](Index column, float value) { out[column] += weight * value; });
        out[cols_] += weight;
      }
    }
  };
  const auto sums = parallel_sum(rows(), groups * (cols_ + 1), add, kCellBlock);
  Matrix<float> means(groups, cols_);
  for (std::size_t group = 0; group < groups; ++group) {
    const double* sum = &sums[group * (cols_ + 1)];
    for (std::size_t j = 0; j < cols_ && sum[cols_] > 0; ++j) {
      means(group, j) = static_cast<float>(sum[j] / sum[cols_]);
    }
  }
  return means;
}

std::vector<float> NormalizedRows::levels() const {
  constexpr std::size_t kMostRows = 20'000;
  std::vector<double> sums(cols_);
  double count = 0;
  for (std::size_t row = 0; row < rows(); row += 1 + rows() / kMostRows, ++count) {
    const float scale = scales_.empty() ? 1 : scales_[row];
    values_.for_each_nonzero(cells_[row], [&](Index feature, float value) {
      if (column_of_[feature] >= 0) sums[column_of_[feature]] += scale * value;
    });
  }
  for (double& sum : sums) sum /= count;
  return {sums.begin(), sums.end()};
}

NormalizedRows::Moments NormalizedRows::moments() const {
  const auto sums =
      parallel_sum(rows(), 2 * cols_, [&](std::size_t begin, std::size_t end, double* out) {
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
    moments.variances.push_back(
        std::max(0.0, sums[2 * j + 1] / static_cast<double>(rows()) - mean * mean));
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
