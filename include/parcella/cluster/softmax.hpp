#pragma once

#include <span>
#include <vector>

#include "parcella/core/matrix.hpp"

namespace parcella {

// Scores are classes × points here, so that the vectors run along the points.

/// Turns each column into probabilities, and returns the sum over the columns of
/// weight · log Σ exp(score).
double softmax_columns(Matrix<float>& scores, std::span<const float> weights);

/// For each column, the first row with the highest score.
std::vector<Index> top_rows(const Matrix<float>& scores);

}  // namespace parcella
