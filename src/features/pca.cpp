#include "parcella/features/pca.hpp"

#include <cmath>
#include <memory>

#include "features/row_kernels.hpp"
#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/random.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

/// Above this share of non-zeros, dense blocks through the vector kernel beat scattered additions.
constexpr double kDenseAbove = 0.07;
constexpr double kProjectDenseAbove = 0.5;
/// Columns of the covariance that one task fills. No two tasks add to one entry.
constexpr std::size_t kStripe = 64;
/// More rows than this are summed into a sketch of kSketchRows.
constexpr std::size_t kMostExactRows = 20'000;
constexpr std::size_t kSketchRows = 5000;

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

/// A CountSketch (Clarkson and Woodruff 2013): each row of the result is a signed sum of m centred
/// rows over √m, which keeps their covariance. Unlike a subsample it holds every cell, however rare
/// its kind. Runs of 2√m rows share a sign. Those are neighbours, so what they share adds up,
/// and a domain stands as far above the sketch's noise as it would above that of all rows.
Matrix<float> sketch_rows(const NormalizedRows& rows, std::span<const double> means) {
  const auto run = static_cast<std::size_t>(2 * std::sqrt(rows.rows() / kSketchRows));
  Matrix<float> sketch(kSketchRows, rows.cols());
  const auto fill = [&](std::size_t at) {
    const std::size_t begin = at * rows.rows() / kSketchRows;
    const std::size_t end = (at + 1) * rows.rows() / kSketchRows;
    Random random(kDefaultSeed, at);
    auto weight = static_cast<float>(1 / std::sqrt(end - begin));
    float* sum = sketch.row(at).data();
    double total = 0;
    for (std::size_t row = begin; row < end; ++row) {
      if ((row - begin) % run == 0 && random.below(2) == 0) weight = -weight;
      rows.for_each_nonzero(row, [=](Index column, float value) { sum[column] += weight * value; });
      total += weight;
    }
    for (std::size_t j = 0; j < means.size(); ++j) sum[j] -= static_cast<float>(total * means[j]);
  };
  parallel_for(kSketchRows, fill, 8);
  return sketch;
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
  auto [means, variances] = rows.thinned().moments();
  const auto weights = weighting == Weighting::pareto ? pareto_weights(variances)
                                                      : std::vector<double>(rows.cols(), 1);
  Matrix<double> covariance = rows.rows() <= kMostExactRows
                                  ? feature_covariance(rows, means)
                                  : feature_covariance(NormalizedRows(sketch_rows(rows, means)),
                                                       std::vector<double>(rows.cols()));
  for (std::size_t i = 0; i < rows.cols(); ++i) {
    for (std::size_t j = 0; j < rows.cols(); ++j) covariance(i, j) *= weights[i] * weights[j];
  }
  EigenPairs pairs = leading_eigen(std::move(covariance), components);
  for (std::size_t i = 0; i < rows.cols(); ++i) {
    for (double& loading : pairs.vectors.row(i)) loading *= weights[i];
  }
  return {std::move(means), Matrix<float>(pairs.vectors.view().slice_cols(0, components))};
}

Matrix<float> project(const NormalizedRows& rows, std::span<const double> means,
                      const Matrix<float>& loadings) {
  const std::size_t width = loadings.cols();
  Matrix<float> scores(rows.rows(), width);
  if (rows.density() > kProjectDenseAbove) {
    const PackedMatrix packed(loadings);
    parallel_blocks(rows.rows(), 96, [&](std::size_t begin, std::size_t end) {
      multiply_block(centered_block(rows, means, begin, end), packed,
                     scores.view().slice_rows(begin, end));
    });
    return scores;
  }
  const auto center = product({means.data(), 1, means.size(), means.size()},
                              Matrix<double>(loadings.view()).view());
  // Each feature's loadings fill whole cache lines.
  const std::size_t padded = (width + 2 * kLineFloats - 1) / (2 * kLineFloats) * 2 * kLineFloats;
  std::vector<float> memory(loadings.rows() * padded + kLineFloats);
  void* start = memory.data();
  std::size_t room = memory.size() * sizeof(float);
  auto* table = static_cast<float*>(std::align(kLineFloats * sizeof(float), 0, start, room));
  for (std::size_t j = 0; j < loadings.rows(); ++j)
    std::ranges::copy(loadings.row(j), table + j * padded);
  parallel_blocks(rows.rows(), 512, [&](std::size_t begin, std::size_t end) {
    std::vector<float> sum(padded);
    for (std::size_t row = begin; row < end; ++row) {
      std::ranges::transform(center.flat(), sum.begin(), std::negate());
      const auto [columns, values, size] = rows.entries(row);
      add_weighted_rows(table, padded, columns, values, size, sum.data());
      std::copy_n(sum.begin(), width, scores.row(row).begin());
    }
  });
  return scores;
}

}  // namespace parcella
