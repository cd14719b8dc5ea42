#include "methods/extension/scales.hpp"

#include "parcella/core/linear_algebra.hpp"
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
  const Matrix<float> columns(scores.view().transposed());
  Matrix<float> center(1, scores.cols());
  for (std::size_t j = 0; j < scores.cols(); ++j) {
    center(0, j) = static_cast<float>(median({columns.row(j).begin(), columns.row(j).end()}));
  }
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

Matrix<float> indicator(std::span<const Index> labels, std::size_t count) {
  Matrix<float> ones(labels.size(), count);
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] >= 0) ones(i, labels[i]) = 1;
  }
  return ones;
}

Matrix<float> profiles_of(const FeatureModel& model, const FeatureMatch& match,
                          const NormalizedRows& rows, const Matrix<float>& memberships) {
  Matrix<float> profiles = rows.weighted_means(memberships);
  for (std::size_t group = 0; group < profiles.rows(); ++group) {
    for (std::size_t j = 0; j < profiles.cols(); ++j) {
      const Index feature = match.in_model[j];
      profiles(group, j) = static_cast<float>((profiles(group, j) - model.centers[feature]) *
                                              model.weights[feature]);
    }
  }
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
