#pragma once

#include <span>
#include <vector>

#include "parcella/core/matrix.hpp"

namespace parcella {

/// The convex hull of some profiles: all mixes of them.
class Hull {
 public:
  explicit Hull(Matrix<float> corners);

  struct Projection {
    std::vector<double> weights;  ///< Per corner; they sum to 1.
    std::vector<float> residual;
  };
  /// The mix that is nearest to `profile`.
  Projection project(std::span<const float> profile) const;

  const Matrix<float>& corners() const { return corners_; }

 private:
  Matrix<float> corners_;
  Matrix<double> gram_;
};

/// The rows, each `factor` times as far from their mean.
Matrix<float> inflated(Matrix<float> rows, float factor);

/// The median distance from a row to its nearest other; 0 for a single row.
double median_gap(const Matrix<float>& rows);

std::size_t nearest_row(const Matrix<float>& rows, std::span<const float> profile);

double dot(std::span<const float> a, std::span<const float> b);
inline double squared_length(std::span<const float> vector) {
  return dot(vector, vector);
}

}  // namespace parcella
