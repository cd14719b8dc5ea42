#include "methods/extension/logistic.hpp"

#include <cmath>
#include <deque>
#include <numeric>
#include <ranges>

#include "methods/extension/scales.hpp"
#include "parcella/cluster/softmax.hpp"
#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

using Vector = std::vector<double>;

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Vector plus_times(Vector a, double factor, const Vector& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] += factor * b[i];
  return a;
}

struct Point {
  Vector position;
  Vector gradient;
  double loss = 0;
};

/// A step, and the change of the gradient over it.
struct Secant {
  Vector step;
  Vector change;
};

/// The two-loop recursion: the inverse Hessian that the secants imply, times the gradient.
Vector newton_step(Vector gradient, const std::deque<Secant>& secants) {
  if (secants.empty()) return gradient;
  Vector shares(secants.size());
  for (std::size_t i = secants.size(); i-- > 0;) {
    shares[i] = dot(secants[i].step, gradient) / dot(secants[i].step, secants[i].change);
    gradient = plus_times(std::move(gradient), -shares[i], secants[i].change);
  }
  const Secant& last = secants.back();
  const double scale = dot(last.step, last.change) / dot(last.change, last.change);
  for (double& value : gradient) value *= scale;
  for (const auto& [share, secant] : std::views::zip(shares, secants)) {
    const double back = dot(secant.change, gradient) / dot(secant.step, secant.change);
    gradient = plus_times(std::move(gradient), share - back, secant.step);
  }
  return gradient;
}

Vector minimize(std::size_t size, int iterations, const std::function<Point(Vector)>& evaluate) {
  constexpr std::size_t kMemory = 10;
  constexpr double kShortestStep = 1e-3;
  Point point = evaluate(Vector(size));
  std::deque<Secant> secants;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const Vector step = newton_step(point.gradient, secants);
    Point next = evaluate(plus_times(point.position, -1, step));
    for (double length = 0.25; !(next.loss < point.loss); length /= 4) {
      if (length < kShortestStep) return point.position;
      next = evaluate(plus_times(point.position, -length, step));
    }
    Secant secant{plus_times(next.position, -1, point.position),
                  plus_times(next.gradient, -1, point.gradient)};
    if (dot(secant.step, secant.change) > 0) secants.push_back(std::move(secant));
    if (secants.size() > kMemory) secants.pop_front();
    point = std::move(next);
  }
  return point.position;
}

/// (Columns + 1)², which takes a row with a 1 appended to uncorrelated columns and that 1. Without
/// it the nearly collinear scales would take hundreds of iterations.
Matrix<float> whitening_map(const Matrix<float>& rows) {
  const Matrix<float> drawn = take_rows(rows, evenly_spaced(rows.rows(), 3000));
  const auto means = column_means(drawn);
  auto spread = covariance(drawn);
  add_ridge(spread, 0.01);
  const auto [variances, vectors] = symmetric_eigen(spread);
  const std::size_t width = rows.cols();
  Matrix<float> map(width + 1, width + 1);
  map(width, width) = 1;
  for (std::size_t j = 0; j < width; ++j) {
    for (std::size_t c = 0; c < width; ++c) {
      map(j, c) = static_cast<float>(vectors(j, c) / std::sqrt(variances[c] + 1e-12));
      map(width, c) -= static_cast<float>(means[j]) * map(j, c);
    }
  }
  return map;
}

/// Rows with a 1 appended, laid out for both products of an iteration.
struct Block {
  PackedMatrix by_column;
  PackedMatrix by_row;
  std::span<const Index> labels;
};

}  // namespace

Matrix<float> fit_logistic(const Matrix<float>& rows, std::span<const Index> labels,
                           std::size_t classes, const LogisticOptions& options) {
  constexpr std::size_t kBlockRows = 512;
  const std::size_t width = rows.cols() + 1;
  std::vector<Block> blocks((rows.rows() + kBlockRows - 1) / kBlockRows);
  parallel_blocks(rows.rows(), kBlockRows, [&](std::size_t begin, std::size_t end) {
    const auto part = join_scales(Matrix(rows, begin, end), {end - begin, 1, 1.0F}, 1);
    blocks[begin / kBlockRows] = {PackedMatrix(part.view().transposed()), PackedMatrix(part),
                                  labels.subspan(begin, end - begin)};
  });
  const Matrix<double> map(whitening_map(rows).view());
  const auto coefficients_at = [&](const Vector& position) {
    return Matrix<float>(product(map, {position.data(), width, classes, classes}).view());
  };
  const auto evaluate = [&](Vector position) {
    const Matrix<float> coefficients = coefficients_at(position);
    const auto add = [&](std::size_t begin, std::size_t end, double* sums) {
      Matrix<float> gradient(classes, width);
      for (const Block& block : std::span(blocks).subspan(begin, end - begin)) {
        const std::size_t count = block.labels.size();
        Matrix<float> scores(classes, count);
        multiply_block(coefficients.view().transposed(), block.by_column, scores.view());
        for (std::size_t i = 0; i < count; ++i) sums[0] -= scores(block.labels[i], i);
        sums[0] += softmax_columns(scores, std::vector<float>(count, 1));
        for (std::size_t i = 0; i < count; ++i) scores(block.labels[i], i) -= 1;
        multiply_block(scores, block.by_row, gradient.view(), Accumulate::yes);
      }
      std::ranges::copy(gradient.flat(), sums + 1);
    };
    const Vector sums = parallel_sum(blocks.size(), 1 + classes * width, add, 2);
    const auto gradient =
        product(map.view().transposed(), {sums.data() + 1, width, classes, 1, width});
    const auto count = static_cast<double>(rows.rows());
    Point point{.loss = (sums[0] + options.ridge * dot(position, position) / 2) / count};
    for (const auto& [slope, value] : std::views::zip(gradient.flat(), position)) {
      point.gradient.push_back((slope + options.ridge * value) / count);
    }
    point.position = std::move(position);
    return point;
  };
  return coefficients_at(minimize(width * classes, options.iterations, evaluate));
}

Matrix<float> logistic_probabilities(const Matrix<float>& rows, const Matrix<float>& coefficients) {
  Matrix<float> scores(
      multiply(rows, coefficients.view().slice_rows(0, rows.cols())).view().transposed());
  for (std::size_t c = 0; c < scores.rows(); ++c) {
    for (float& score : scores.row(c)) score += coefficients(rows.cols(), c);
  }
  softmax_columns(scores, std::vector<float>(rows.rows(), 1));
  return scores;
}

}  // namespace parcella
