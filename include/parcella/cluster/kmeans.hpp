#pragma once

#include <vector>

#include "parcella/core/matrix.hpp"
#include "parcella/core/random.hpp"

namespace parcella {

struct KMeansOptions {
  int starts = 10;
  int max_iterations = 100;
  /// Larger inputs are fitted on a random sample of this many rows, and then all are assigned.
  std::size_t sample_size = 50'000;
  Seed seed = kDefaultSeed;
};

struct KMeansResult {
  std::vector<Index> labels;  ///< No cluster is empty.
  Matrix<float> centers;
  double inertia = 0;  ///< The sum of squared distances to the centres.
};

/// Lloyd's algorithm from greedy k-means++ starts. `count` must not exceed the rows.
KMeansResult kmeans(const Matrix<float>& points, std::size_t count, const KMeansOptions& options);

}  // namespace parcella
