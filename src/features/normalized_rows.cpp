#include "parcella/features/normalized_rows.hpp"

#include "features/row_kernels.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/features/stored.hpp"

namespace parcella {

std::vector<Index> telling_rows(const Values& values, std::size_t count) {
  constexpr std::size_t kLeastRows = 30'000;
  constexpr std::size_t kLeastValues = 8'000'000;
  const std::size_t wanted =
      std::max(kLeastRows, kLeastValues / (values.data.size() / values.rows + 1));
  std::vector<Index> rows(std::min(count, wanted));
  for (std::size_t i = 0; i < rows.size(); ++i)
    rows[i] = static_cast<Index>(i * count / rows.size());
  return rows;
}

NormalizedRows::NormalizedRows(Values values, std::span<const Index> cells,
                               std::span<const Index> features, std::vector<float> scales)
    : values_(std::move(values)),
      cells_(cells.begin(), cells.end()),
      column_of_(values_.cols, -1),
      cols_(features.size()),
      scales_(std::move(scales)) {
  for (std::size_t j = 0; j < cols_; ++j) column_of_[features[j]] = static_cast<Index>(j);
}

NormalizedRows::NormalizedRows(const Measurements& measured, std::span<const Index> cells,
                               std::span<const Index> features, std::vector<float> scales)
    : NormalizedRows(measured.values, cells, features, std::move(scales)) {
  offsets_ = measured.offsets;
}

NormalizedRows::NormalizedRows(Matrix<float> values)
    : values_(Values::dense(std::move(values))),
      cells_(first_indices(values_.rows)),
      column_of_(first_indices(values_.cols)),
      cols_(values_.cols) {}

NormalizedRows NormalizedRows::subset(std::span<const Index> rows) const {
  NormalizedRows part(values_, take(cells_, rows), {});
  part.column_of_ = column_of_;
  part.cols_ = cols_;
  if (!scales_.empty()) part.scales_ = take(scales_, rows);
  part.offsets_ = offsets_;
  return part;
}

NormalizedRows NormalizedRows::thinned() const {
  return subset(telling_rows(values_, rows()));
}

NormalizedRows::Entries NormalizedRows::entries(std::size_t row) const {
  struct Scratch {
    std::vector<Index> columns;
    std::vector<float> values;
    std::vector<float> dense;
    std::vector<Index> positions;  ///< 0, 1, ...: the features of a dense row.
  };
  thread_local Scratch scratch;
  if (scratch.values.size() < cols_ + kLineFloats) {
    scratch.columns.resize(cols_ + kLineFloats);
    scratch.values.resize(cols_ + kLineFloats);
  }
  Index* columns = scratch.columns.data();
  float* values = scratch.values.data();
  // Rows come in the tissue's order, not the matrix's, so the processor cannot foresee the next.
  if (row + 8 < rows()) prefetch_start(values_, cells_[row + 8]);
  if (row + 2 < rows()) prefetch_row(values_, cells_[row + 2]);
  const auto stored = stored_row(values_, cells_[row]);
  while (!values_.is_sparse() && scratch.positions.size() < stored.size()) {
    scratch.positions.push_back(static_cast<Index>(scratch.positions.size()));
  }
  const Index* features = values_.is_sparse()
                              ? values_.columns.data() + values_.offsets[cells_[row]]
                              : scratch.positions.data();
  const std::size_t size =
      select_entries(features, stored.data(), stored.size(), column_of_.data(), columns, values);
  if (!scales_.empty()) scaled_logarithms(values, size, scales_[row]);
  const Index tile = offsets_ ? offsets_->tiles[cells_[row]] : -1;
  if (tile < 0) return {columns, values, size};

  auto& dense = scratch.dense;
  dense.assign(cols_, 0);
  for (std::size_t i = 0; i < size; ++i) dense[columns[i]] = values[i];
  for (std::size_t feature = 0; feature < column_of_.size(); ++feature) {
    const Index column = column_of_[feature];
    if (column < 0) continue;
    columns[column] = column;
    values[column] = dense[column] - offsets_->offsets(tile, feature);
  }
  return {columns, values, cols_};
}

Matrix<float> NormalizedRows::weighted_means(const Matrix<float>& memberships) const {
  const std::size_t groups = memberships.cols();
  const auto add = [&](std::size_t begin, std::size_t end, double* sums) {
    for (std::size_t row = begin; row < end; ++row) {
      const auto [columns, values, size] = entries(row);
      for (std::size_t group = 0; group < groups; ++group) {
        const double weight = memberships(row, group);
        if (weight == 0) continue;
        double* out = sums + group * (cols_ + 1);
        for (std::size_t i = 0; i < size; ++i) out[columns[i]] += weight * values[i];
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
  const std::size_t step = 1 + rows() / kMostRows;
  const std::size_t count = (rows() + step - 1) / step;
  const auto add = [&](std::size_t begin, std::size_t end, double* sums) {
    for (std::size_t row = begin * step; row < end * step; row += step) {
      const float scale = scales_.empty() ? 1 : scales_[row];
      values_.for_each_nonzero(cells_[row],
                               [&](Index feature, float value) { sums[feature] += scale * value; });
    }
  };
  const auto sums = parallel_sum(count, values_.cols, add, 2 * kCellBlock);
  std::vector<float> means(cols_);
  for (std::size_t feature = 0; feature < sums.size(); ++feature) {
    if (column_of_[feature] >= 0)
      means[column_of_[feature]] = static_cast<float>(sums[feature] / static_cast<double>(count));
  }
  return means;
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
