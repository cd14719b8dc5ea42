#pragma once

#include <span>
#include <vector>

#include "parcella/core/matrix.hpp"

namespace parcella {

/// Per marker, its mean, less what a few absurd values would add.
std::vector<double> trimmed_means(const Matrix<float>& intensities);

/// Per marker, five times its 20th percentile, which stands for the background. That is often 0 in
/// mass imaging, so it has a floor of a twentieth of the marker's mean.
std::vector<float> intensity_cofactors(const Matrix<float>& intensities);

/// Cofactors so far below the background that the transform is a logarithm, where a gain is a
/// shift.
std::vector<float> logarithmic_cofactors(const Matrix<float>& intensities);

/// x ← asinh(x / cofactor).
void compress_intensities(Matrix<float>& intensities, std::span<const float> cofactors);

struct Scaling {
  std::vector<double> centers;
  std::vector<double> weights;
};

/// Gives each column mean 0 and variance 1, and returns how. A constant column becomes 0.
Scaling standardize(Matrix<float>& values);

/// Divides each batch's markers by the gain that its cell states show against the other batches.
void equalize_gains(Matrix<float>& intensities, std::span<const Index> batches, std::size_t count,
                    std::uint64_t seed);

}  // namespace parcella
