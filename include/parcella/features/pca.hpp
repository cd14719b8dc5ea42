#pragma once

#include <vector>

#include "parcella/features/normalized_rows.hpp"

namespace parcella {

struct Pca {
  std::vector<double> means;
  Matrix<float> loadings;         ///< Features × components, orthonormal.
  std::vector<double> variances;  ///< Per component, divided by the number of cells.
};

/// At most `components` principal components, from the features' covariance. Memory grows with
/// features², never with cells × features.
Pca fit_pca(const NormalizedRows& rows, std::size_t components);

/// (rows − means) · loadings.
Matrix<float> project(const NormalizedRows& rows, std::span<const double> means,
                      const Matrix<float>& loadings);

}  // namespace parcella
