#pragma once

#include <vector>

#include "parcella/core/matrix.hpp"
#include "parcella/core/random.hpp"

namespace parcella {

struct MixtureOptions {
  int starts = 10;
  int max_iterations = 100;
  double tolerance = 1e-3;  ///< On the gain in mean log-likelihood.
  double ridge = 1e-5;      ///< Added to the covariance, as a share of its mean variance.
  /// Larger inputs are fitted on a random sample of this many rows, and then all are assigned.
  std::size_t sample_size = 30'000;
  Seed seed = kDefaultSeed;
};

/// Gaussians that share one covariance.
struct Mixture {
  Matrix<float> means;
  Matrix<double> covariance;
  std::vector<double> weights;
};

struct MixtureResult {
  Mixture model;
  std::vector<Index> labels;    ///< The likeliest component. A component may win no row.
  Matrix<float> probabilities;  ///< Rows × components.
  double log_likelihood = 0;    ///< Mean per row.
};

/// Expectation-maximisation from k-means starts; the likeliest fit is kept.
MixtureResult fit_mixture(const Matrix<float>& points, std::size_t count,
                          const MixtureOptions& options);

MixtureResult apply_mixture(Mixture model, const Matrix<float>& points);

}  // namespace parcella
