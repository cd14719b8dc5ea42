#include "methods/extension/hull.hpp"

#include <numeric>

#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/graph/neighbors.hpp"

namespace parcella {

Hull::Hull(Matrix<float> corners)
    : corners_(std::move(corners)),
      gram_(cross_product(corners_.view().transposed(), corners_.view().transposed())) {}

Hull::Projection Hull::project(std::span<const float> profile) const {
  // Pairwise Frank-Wolfe steps: weight moves from the worst corner in use to the best one. A mix
  // has few corners however many there are, so the steps need not grow with their number.
  constexpr int kMostSteps = 150;
  constexpr double kLeastMove = 1e-5;
  const std::size_t count = corners_.rows();
  Projection found{std::vector<double>(count), {profile.begin(), profile.end()}};
  auto& weights = found.weights;
  std::vector<double> slopes(count);
  weights[0] = 1;
  for (std::size_t d = 0; d < count; ++d) slopes[d] = gram_(0, d) - dot(corners_.row(d), profile);
  for (int step = 0; step < kMostSteps; ++step) {
    const std::size_t to = std::ranges::min_element(slopes) - slopes.begin();
    std::size_t from = to;
    for (std::size_t d = 0; d < count; ++d) {
      if (weights[d] > 0 && slopes[d] > slopes[from]) from = d;
    }
    const double curvature = gram_(to, to) + gram_(from, from) - 2 * gram_(to, from);
    if (curvature <= 0 || slopes[from] - slopes[to] < kLeastMove * curvature) break;
    const double moved = std::min(weights[from], (slopes[from] - slopes[to]) / curvature);
    weights[from] -= moved;
    weights[to] += moved;
    for (std::size_t d = 0; d < count; ++d) slopes[d] += moved * (gram_(to, d) - gram_(from, d));
  }
  for (std::size_t d = 0; d < count; ++d) {
    for (std::size_t j = 0; weights[d] > 0 && j < profile.size(); ++j) {
      found.residual[j] -= static_cast<float>(weights[d]) * corners_(d, j);
    }
  }
  return found;
}

Matrix<float> inflated(Matrix<float> rows, float factor) {
  const auto center = column_means(rows);
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    for (std::size_t j = 0; j < center.size(); ++j) {
      rows(i, j) += (factor - 1) * (rows(i, j) - static_cast<float>(center[j]));
    }
  }
  return rows;
}

double median_gap(const Matrix<float>& rows) {
  if (rows.rows() < 2) return 0;
  const auto gaps = feature_neighbors(rows, 1, kDefaultSeed).distances;
  return median({gaps.flat().begin(), gaps.flat().end()});
}

std::size_t nearest_row(const Matrix<float>& rows, std::span<const float> profile) {
  return nearest_rows({1, profile.size(), {profile.begin(), profile.end()}}, rows, 1).indices(0, 0);
}

double dot(std::span<const float> a, std::span<const float> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace parcella
