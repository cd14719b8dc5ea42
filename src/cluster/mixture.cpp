#include "parcella/cluster/mixture.hpp"

#include <cmath>
#include <numbers>

#include "parcella/cluster/kmeans.hpp"
#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

/// The rows' mean and covariance. With a shared covariance, the quadratic part of the likelihood
/// depends on the rows only through these, so a step costs rows × columns × components.
struct Moments {
  explicit Moments(const Matrix<float>& points)
      : mean(column_means(points)), scatter(covariance(points)) {}

  std::vector<double> mean;
  Matrix<double> scatter;
};

Matrix<double> centered_means(const Mixture& model, const Moments& moments) {
  Matrix<double> means(model.means.view().transposed());
  for (std::size_t j = 0; j < means.rows(); ++j) {
    for (double& value : means.row(j)) value -= moments.mean[j];
  }
  return means;
}

/// The part of the mean log-likelihood that all components share.
double shared_log_likelihood(const Mixture& model, const Moments& moments) {
  const auto root = cholesky(model.covariance);
  const auto ratio = solve(model.covariance, moments.scatter);
  double sum = 0;
  for (std::size_t j = 0; j < root.rows(); ++j) {
    sum -= std::log(root(j, j)) + (ratio(j, j) + std::log(2 * std::numbers::pi)) / 2;
  }
  return sum;
}

MixtureResult expect(Mixture model, const Matrix<float>& points, const Moments& moments) {
  const std::size_t count = model.weights.size();
  const auto means = centered_means(model, moments);
  const auto slopes = solve(model.covariance, means);
  std::vector<float> biases(count);
  for (std::size_t c = 0; c < count; ++c) {
    double bias = std::log(model.weights[c]);
    for (std::size_t j = 0; j < means.rows(); ++j) {
      bias -= slopes(j, c) * (means(j, c) / 2 + moments.mean[j]);
    }
    biases[c] = static_cast<float>(bias);
  }

  MixtureResult result{.labels = std::vector<Index>(points.rows()),
                       .probabilities = multiply(points, Matrix<float>(slopes.view()))};
  const auto normalize = [&](std::size_t begin, std::size_t end, double* log_likelihood) {
    for (std::size_t i = begin; i < end; ++i) {
      const auto row = result.probabilities.row(i);
      for (std::size_t c = 0; c < count; ++c) row[c] += biases[c];
      const auto top = std::max_element(row.begin(), row.end());
      const float peak = *top;
      result.labels[i] = static_cast<Index>(top - row.begin());
      float total = 0;
      // Flushing tiny values keeps slow subnormal numbers out of the next product.
      for (float& value : row) total += value = value - peak < -30 ? 0 : std::exp(value - peak);
      for (float& value : row) value /= total;
      *log_likelihood += peak + std::log(total);
    }
  };
  result.log_likelihood = parallel_sum(points.rows(), 1, normalize, kCellBlock)[0] /
                              static_cast<double>(points.rows()) +
                          shared_log_likelihood(model, moments);
  result.model = std::move(model);
  return result;
}

Mixture maximize(const Matrix<float>& probabilities, const Matrix<float>& points,
                 const Moments& moments, double ridge) {
  const std::size_t width = points.cols();
  const auto sums = cross_product(probabilities, points);
  Mixture model{Matrix<float>(sums.rows(), width), moments.scatter, column_means(probabilities)};
  for (std::size_t c = 0; c < sums.rows(); ++c) {
    model.weights[c] = std::max(model.weights[c], 1e-12);
    std::vector<double> offset(width);
    for (std::size_t j = 0; j < width; ++j) {
      const double mean = sums(c, j) / (model.weights[c] * static_cast<double>(points.rows()));
      model.means(c, j) = static_cast<float>(mean);
      offset[j] = mean - moments.mean[j];
    }
    for (std::size_t i = 0; i < width; ++i) {
      for (std::size_t j = 0; j < width; ++j) {
        model.covariance(i, j) -= model.weights[c] * offset[i] * offset[j];
      }
    }
  }
  // The ridge follows the total variance, which also bounds the rounding of the subtraction above.
  Matrix<double> padded = moments.scatter;
  add_ridge(padded, ridge);
  for (std::size_t j = 0; j < width; ++j) {
    model.covariance(j, j) += padded(j, j) - moments.scatter(j, j) * (1 - 1e-5);
  }
  return model;
}

MixtureResult run_from_kmeans(const Matrix<float>& points, const Moments& moments,
                              std::size_t count, const MixtureOptions& options, Seed seed) {
  const auto start = kmeans(points, count, {.starts = 1, .max_iterations = 20, .seed = seed});
  MixtureResult fit{.probabilities = Matrix<float>(points.rows(), count),
                    .log_likelihood = -INFINITY};
  for (std::size_t i = 0; i < points.rows(); ++i) fit.probabilities(i, start.labels[i]) = 1;
  for (int iteration = 0; iteration < std::max(options.max_iterations, 1); ++iteration) {
    const double before = fit.log_likelihood;
    fit = expect(maximize(fit.probabilities, points, moments, options.ridge), points, moments);
    if (fit.log_likelihood - before < options.tolerance) break;
  }
  return fit;
}

}  // namespace

MixtureResult fit_mixture(const Matrix<float>& points, std::size_t count,
                          const MixtureOptions& options) {
  const auto rows =
      Random(options.seed).sample(points.rows(), std::max(options.sample_size, 20 * count));
  auto sample = take_rows(points, rows);
  const auto center = column_means(sample);
  for (std::size_t i = 0; i < sample.rows(); ++i) {
    for (std::size_t j = 0; j < center.size(); ++j) sample(i, j) -= static_cast<float>(center[j]);
  }
  const Moments moments(sample);
  std::vector<MixtureResult> fits(std::max(options.starts, 1));
  parallel_for(fits.size(), [&](std::size_t start) {
    fits[start] = run_from_kmeans(sample, moments, count, options, Random(options.seed, start)());
  });
  Mixture best = std::max_element(fits.begin(), fits.end(), [](const auto& a, const auto& b) {
                   return a.log_likelihood < b.log_likelihood;
                 })->model;
  for (std::size_t c = 0; c < count; ++c) {
    for (std::size_t j = 0; j < center.size(); ++j)
      best.means(c, j) += static_cast<float>(center[j]);
  }
  return apply_mixture(std::move(best), points);
}

MixtureResult apply_mixture(Mixture model, const Matrix<float>& points) {
  return expect(std::move(model), points, Moments(points));
}

}  // namespace parcella
