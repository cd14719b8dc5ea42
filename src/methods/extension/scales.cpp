#include "methods/extension/scales.hpp"

#include <cmath>

#include "methods/extension/hull.hpp"
#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/neighborhood.hpp"
#include "parcella/graph/neighbors.hpp"

namespace parcella {
namespace {

void copy_into(FloatView from, MatrixView<float> to) {
  if (from.cols == 0) return;
  for (std::size_t i = 0; i < from.rows; ++i) std::copy_n(&from(i, 0), from.cols, &to(i, 0));
}

template <class T>
MatrixView<T> block_of(MatrixView<T> matrix, std::size_t block, std::size_t blocks) {
  return matrix.slice_cols(matrix.cols / blocks * block, matrix.cols / blocks * (block + 1));
}

Matrix<float> nearest_to_median(const Matrix<float>& scores, std::size_t count) {
  const auto center = group_medians(scores, std::vector<Index>(scores.rows()), 1);
  return take_rows(scores, nearest_rows(center, scores, count).indices.flat());
}

Matrix<float> gaussian_draws(const Matrix<float>& scores, std::size_t count, Random& random) {
  Matrix<double> spread = covariance(scores);
  add_ridge(spread, 1e-4);
  Matrix<float> noise(count, scores.cols());
  for (float& value : noise.flat()) value = static_cast<float>(random.normal());
  Matrix<float> draws = multiply(noise, Matrix<float>(cholesky(spread).view().transposed()));
  const auto means = column_means(scores);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < means.size(); ++j) draws(i, j) += static_cast<float>(means[j]);
  }
  return draws;
}

}  // namespace

Matrix<float> at_three_scales(const Graph& graph, const Matrix<float>& scores) {
  Matrix<float> stacked(scores.rows(), kScales * scores.cols());
  copy_into(scores, block_of(stacked.view(), 0, kScales));
  Matrix<float> near = neighborhood_means(graph, scores);
  copy_into(near, block_of(stacked.view(), 1, kScales));
  copy_into(neighborhood_means(graph, std::move(near), kWidestRounds - 1),
            block_of(stacked.view(), 2, kScales));
  return stacked;
}

FloatView scale_of(const Matrix<float>& stacked, std::size_t scale) {
  return block_of(stacked.view(), scale, kScales);
}

Matrix<float> map_scales(const Matrix<float>& stacked, FloatView map) {
  const std::size_t width = stacked.cols() / kScales;
  const Matrix<float> mapped =
      multiply({stacked.data(), stacked.rows() * kScales, width, width}, map);
  return {stacked.rows(), kScales * map.cols, {mapped.flat().begin(), mapped.flat().end()}};
}

Matrix<float> join_scales(const Matrix<float>& a, const Matrix<float>& b, std::size_t scales) {
  Matrix<float> joined(a.rows(), a.cols() + b.cols());
  for (std::size_t scale = 0; scale < scales; ++scale) {
    const auto block = block_of(joined.view(), scale, scales);
    copy_into(block_of(a.view(), scale, scales), block);
    copy_into(block_of(b.view(), scale, scales), block.slice_cols(a.cols() / scales, block.cols));
  }
  return joined;
}

void subtract_shift(Matrix<float>& rows, std::span<const float> shift) {
  const auto values = rows.flat();
  for (std::size_t at = 0; at < values.size(); at += shift.size()) {
    for (std::size_t j = 0; j < shift.size(); ++j) values[at + j] -= shift[j];
  }
}

void divide_contrasts(Matrix<float>& rows, std::span<const float> slopes) {
  const auto means = column_means(rows);
  std::vector<float> factors;
  std::vector<float> offsets;
  for (std::size_t j = 0; j < rows.cols(); ++j) {
    factors.push_back(1 / slopes[j % slopes.size()]);
    offsets.push_back(static_cast<float>(means[j]) * (1 - factors[j]));
  }
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    for (std::size_t j = 0; j < rows.cols(); ++j) rows(i, j) = rows(i, j) * factors[j] + offsets[j];
  }
}

float median_length(const Matrix<float>& rows) {
  std::vector<float> squares;
  for (const Index i : evenly_spaced(rows.rows(), 5000)) {
    squares.push_back(static_cast<float>(squared_length(rows.row(i))));
  }
  return static_cast<float>(std::sqrt(median(std::move(squares))) + 1e-9);
}

Matrix<float> capped(Matrix<float> rows, float radius) {
  const std::vector<float> origin(rows.cols());
  const auto cap = [&](std::size_t i) {
    const float scale = 1 / std::max(std::sqrt(squared_distance(rows.row(i), origin)), radius);
    for (float& value : rows.row(i)) value *= scale;
  };
  parallel_for(rows.rows(), cap, kCellBlock);
  return rows;
}

Matrix<float> centered_and_capped(Matrix<float> rows) {
  const auto means = column_means(rows);
  subtract_shift(rows, std::vector<float>(means.begin(), means.end()));
  const float radius = median_length(rows);
  return capped(std::move(rows), radius);
}

std::vector<Index> evenly_spaced(std::size_t count, std::size_t most) {
  std::vector<Index> rows(std::min(count, most));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i] = static_cast<Index>(i * count / rows.size());
  }
  return rows;
}

Matrix<float> group_medians(const Matrix<float>& rows, std::span<const Index> labels,
                            std::size_t count) {
  Matrix<float> medians(count, rows.cols());
  const auto members = rows_by_code(labels, count);
  for (std::size_t group = 0; group < count; ++group) {
    if (members[group].empty()) continue;
    const Matrix<float> columns(take_rows(rows, members[group]).view().transposed());
    for (std::size_t j = 0; j < rows.cols(); ++j) {
      medians(group, j) =
          static_cast<float>(median({columns.row(j).begin(), columns.row(j).end()}));
    }
  }
  return medians;
}

Matrix<float> profiles_of(const FeatureModel& model, const FeatureMatch& match,
                          const NormalizedRows& rows, std::span<const Index> labels,
                          std::size_t count) {
  Matrix<float> profiles(count, rows.cols());
  const auto members = rows_by_code(labels, count);
  parallel_for(count, [&](std::size_t group) {
    if (members[group].empty()) return;
    const auto means = rows.subset(members[group]).weighted_means({members[group].size(), 1, 1.0F});
    for (std::size_t j = 0; j < profiles.cols(); ++j) {
      const Index feature = match.in_model[j];
      profiles(group, j) =
          static_cast<float>((means(0, j) - model.centers[feature]) * model.weights[feature]);
    }
  });
  return profiles;
}

void append(LabeledRows& set, const Matrix<float>& rows, Index domain) {
  std::vector<float> values(set.rows.flat().begin(), set.rows.flat().end());
  values.insert(values.end(), rows.flat().begin(), rows.flat().end());
  set.domains.insert(set.domains.end(), rows.rows(), domain);
  set.rows = {set.domains.size(), rows.cols(), std::move(values)};
}

Matrix<float> make_pseudo_nodes(const Matrix<float>& scores, const ReferenceOptions& options,
                                Random& random) {
  return options.pseudo_nodes == PseudoNodes::selection
             ? nearest_to_median(scores, options.pseudo_node_count)
             : gaussian_draws(scores, options.pseudo_node_count, random);
}

}  // namespace parcella
