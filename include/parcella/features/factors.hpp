#pragma once

#include <vector>

#include "parcella/core/graph.hpp"

namespace parcella {

/// How each cell's centred features are scaled, so that a few outliers cannot claim a factor.
enum class CellLength {
  unit,    ///< Only the direction counts.
  capped,  ///< The longest quarter is cut back; the strength of a cell's signal still counts.
};

/// One cache line of floats.
inline constexpr std::size_t kFactorColumns = 16;

struct SpatialFactors {
  Matrix<float> scores;  ///< Cells × kFactorColumns. Those past the number of features are zero.
  /// Per factor, descending: its covariance with the neighbours' mean, over its padded variance.
  std::vector<double> autocorrelations;
  /// What the first would reach by chance if the cells were shuffled.
  double chance = 0;
  Matrix<float> loadings;  ///< Features × factors, for the centred and scaled cells.

  /// Per column, a weight that follows the factor's share of spatial signal.
  std::vector<float> signal_weights() const;
  /// The scores times those weights.
  Matrix<float> weighted_scores() const;
};

/// The combinations of features that neighbours share most: maximum autocorrelation factors, with a
/// ridge that keeps faint directions of noise out.
SpatialFactors spatial_factors(const Matrix<float>& features, const Graph& graph,
                               CellLength length);

}  // namespace parcella
