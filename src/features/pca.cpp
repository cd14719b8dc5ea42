#include "parcella/features/pca.hpp"

#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

/// Above this share of non-zeros, dense blocks through the vector kernel beat scattered additions.
constexpr double kDenseAbove = 0.07;
/// Columns of the covariance that one task fills. No two tasks add to one entry.
constexpr std::size_t kStripe = 64;

Matrix<float> centered_block(const NormalizedRows& rows, std::span<const double> means,
                             std::size_t begin, std::size_t end) {
  const std::vector<float> center(means.begin(), means.end());
  Matrix<float> block = rows.dense(begin, end);
  for (std::size_t i = 0; i < block.rows(); ++i) {
    for (std::size_t j = 0; j < center.size(); ++j) block(i, j) -= center[j];
  }
  return block;
}

/// Adds the upper triangle of blockᵀ · block.
void add_dense_products(const Matrix<float>& block, Matrix<double>& sums) {
  const Matrix<float> by_feature(block.view().transposed());
  parallel_blocks(block.cols(), kStripe, [&](std::size_t begin, std::size_t end) {
    Matrix<float> stripe(end, end - begin);
    multiply_block(by_feature.view().slice_rows(0, end),
                   PackedMatrix(block.view().slice_cols(begin, end)), stripe.view());
    for (std::size_t i = 0; i < end; ++i) {
      for (std::size_t j = begin; j < end; ++j) sums(i, j) += stripe(i, j - begin);
    }
  });
}

/// Adds the upper triangle of the products of the rows from `begin` to `end`, not centred.
void add_sparse_products(const NormalizedRows& rows, std::size_t begin, std::size_t end,
                         Matrix<double>& sums) {
  using Entry = std::pair<Index, float>;
  std::vector<std::vector<Entry>> entries(end - begin);
  parallel_blocks(entries.size(), 256, [&](std::size_t first, std::size_t last) {
    std::vector<Entry> row;
    for (std::size_t i = first; i < last; ++i) {
      row.clear();
      rows.for_each_nonzero(begin + i,
                            [&](Index col, float value) { row.emplace_back(col, value); });
      if (!std::is_sorted(row.begin(), row.end())) std::sort(row.begin(), row.end());
      entries[i] = row;
    }
  });
  parallel_blocks(rows.cols(), kStripe, [&](std::size_t first, std::size_t last) {
    for (const auto& row : entries) {
      auto a = std::lower_bound(row.begin(), row.end(), Entry(first, -INFINITY));
      for (; a != row.end() && a->first < static_cast<Index>(last); ++a) {
        double* out = sums.row(a->first).data();
        for (auto b = a; b != row.end(); ++b) out[b->first] += double{a->second} * b->second;
      }
    }
  });
}

Matrix<double> feature_covariance(const NormalizedRows& rows, std::span<const double> means) {
  const bool is_dense = rows.density() > kDenseAbove;
  const std::size_t block = is_dense ? 384 : 8192;
  Matrix<double> sums(rows.cols(), rows.cols());
  for (std::size_t begin = 0; begin < rows.rows(); begin += block) {
    const std::size_t end = std::min(rows.rows(), begin + block);
    if (is_dense) {
      add_dense_products(centered_block(rows, means, begin, end), sums);
    } else {
      add_sparse_products(rows, begin, end, sums);
    }
  }
  for (std::size_t i = 0; i < rows.cols(); ++i) {
    for (std::size_t j = i; j < rows.cols(); ++j) {
      const double moment = sums(i, j) / static_cast<double>(rows.rows());
      sums(i, j) = sums(j, i) = is_dense ? moment : moment - means[i] * means[j];
    }
  }
  return sums;
}

EigenPairs leading_eigen(Matrix<double> matrix, std::size_t count) {
  const std::size_t size = matrix.rows();
  if (size <= 4 * count) return symmetric_eigen(matrix);
  // Convergence is judged relative to each eigenvalue, so those of zero are lifted.
  const double before = matrix(0, 0);
  add_ridge(matrix, 1);
  const double lift = matrix(0, 0) - before;
  const Matrix<float> single(matrix.view());
  std::vector<PackedMatrix> stripes((size + 255) / 256);
  parallel_blocks(size, 256, [&](std::size_t begin, std::size_t end) {
    stripes[begin / 256].pack(single.view().slice_cols(begin, end));
  });
  Matrix<float> in(1, size);
  Matrix<float> out(1, size);
  EigenPairs pairs = largest_eigen(size, count, [&](const double* vector, double* image) {
    std::copy_n(vector, size, in.data());
    parallel_blocks(size, 256, [&](std::size_t begin, std::size_t end) {
      multiply_block(in, stripes[begin / 256], out.view().slice_cols(begin, end));
    });
    std::copy_n(out.data(), size, image);
  });
  for (double& value : pairs.values) value -= lift;
  return pairs;
}

}  // namespace

std::vector<double> pareto_weights(std::vector<double> variances) {
  for (double& value : variances) value = value > 1e-12 ? std::pow(value, -0.25) : 0;
  return variances;
}

Pca fit_pca(const NormalizedRows& rows, std::size_t components, Weighting weighting) {
  components = std::min({components, rows.cols(), std::max<std::size_t>(rows.rows(), 2) - 1});
  auto [means, variances] = rows.moments();
  const auto weights = weighting == Weighting::pareto ? pareto_weights(variances)
                                                      : std::vector<double>(rows.cols(), 1);
  Matrix<double> covariance = feature_covariance(rows, means);
  for (std::size_t i = 0; i < rows.cols(); ++i) {
    for (std::size_t j = 0; j < rows.cols(); ++j) covariance(i, j) *= weights[i] * weights[j];
  }
  EigenPairs pairs = leading_eigen(std::move(covariance), components);
  pairs.values.resize(components);
  for (std::size_t i = 0; i < rows.cols(); ++i) {
    for (double& loading : pairs.vectors.row(i)) loading *= weights[i];
  }
  return {std::move(means), Matrix<float>(pairs.vectors.view().slice_cols(0, components)),
          std::move(pairs.values)};
}

Matrix<float> project(const NormalizedRows& rows, std::span<const double> means,
                      const Matrix<float>& loadings) {
  const std::size_t width = loadings.cols();
  Matrix<float> scores(rows.rows(), width);
  if (rows.density() > 2 * kDenseAbove) {
    const PackedMatrix packed(loadings);
    parallel_blocks(rows.rows(), 96, [&](std::size_t begin, std::size_t end) {
      multiply_block(centered_block(rows, means, begin, end), packed,
                     scores.view().slice_rows(begin, end));
    });
    return scores;
  }
  const auto center = product({means.data(), 1, means.size(), means.size()},
                              Matrix<double>(loadings.view()).view());
  parallel_for(
      rows.rows(),
      [&](std::size_t row) {
        float* out = scores.row(row).data();
        for (std::size_t j = 0; j < width; ++j) out[j] = static_cast<float>(-center(0, j));
        rows.for_each_nonzero(row, [&](Index column, float value) {
          const float* loading = loadings.row(column).data();
          for (std::size_t j = 0; j < width; ++j) out[j] += value * loading[j];
        });
      },
      256);
  return scores;
}

}  // namespace parcella
