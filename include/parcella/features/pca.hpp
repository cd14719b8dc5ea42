#pragma once

#include <vector>

#include "parcella/features/normalized_rows.hpp"

namespace parcella {

struct Pca {
  std::vector<double> means;
  Matrix<float> loadings;  ///< Features × components, with the weights folded in.
};

/// One over the root of each deviation (Pareto scaling). Without weights a few abundant genes fill
/// the components, and with unit variance the noise of rare ones does.
std::vector<double> pareto_weights(std::vector<double> variances);

enum class Weighting { pareto, none };

/// At most `components` principal components of the weighted features, from their covariance.
/// Memory grows with features², never with cells × features. Many rows are read only once, and
/// should come in the order of a space-filling curve.
Pca fit_pca(const NormalizedRows& rows, std::size_t components,
            Weighting weighting = Weighting::pareto);

/// (rows − means) · loadings.
Matrix<float> project(const NormalizedRows& rows, std::span<const double> means,
                      const Matrix<float>& loadings);

}  // namespace parcella
