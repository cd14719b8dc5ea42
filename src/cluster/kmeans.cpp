#include "parcella/cluster/kmeans.hpp"

#include <cmath>
#include <numeric>

#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/graph/neighbors.hpp"

namespace parcella {
namespace {

/// Greedy k-means++: of a few rows drawn by squared distance, the one that helps most is kept.
Matrix<float> starting_centers(const Matrix<float>& all, std::size_t count, Random& random) {
  const auto points =
      take_rows(all, random.sample(all.rows(), std::max<std::size_t>(2048, 64 * count)));
  const int trials = 2 + static_cast<int>(std::log(count));
  std::vector<Index> chosen;
  std::vector<float> nearest(points.rows(), INFINITY);
  std::vector<float> trial(points.rows());
  std::vector<float> best(points.rows());
  std::vector<double> cumulative(points.rows());
  std::iota(cumulative.begin(), cumulative.end(), 1.0);
  while (chosen.size() < count) {
    chosen.push_back(0);
    double least = INFINITY;
    for (int attempt = 0; attempt < (chosen.size() == 1 ? 1 : trials); ++attempt) {
      const double drawn = random.uniform() * cumulative.back();
      const auto row = static_cast<Index>(
          std::upper_bound(cumulative.begin(), cumulative.end() - 1, drawn) - cumulative.begin());
      for (std::size_t i = 0; i < points.rows(); ++i) {
        trial[i] = std::min(nearest[i], squared_distance(points.row(i), points.row(row)));
      }
      const double inertia = std::accumulate(trial.begin(), trial.end(), 0.0);
      if (inertia >= least) continue;
      least = inertia;
      chosen.back() = row;
      best.swap(trial);
    }
    nearest = best;
    std::inclusive_scan(nearest.begin(), nearest.end(), cumulative.begin(), std::plus(), 0.0);
  }
  return take_rows(points, chosen);
}

/// Labels by the nearest centre. An empty cluster takes the farthest row that another can spare.
KMeansResult assign(const Matrix<float>& points, Matrix<float> centers) {
  Neighbors nearest = nearest_rows(points, centers, 1);
  const auto distances = nearest.distances.flat();
  KMeansResult result{{nearest.indices.flat().begin(), nearest.indices.flat().end()},
                      std::move(centers)};
  auto sizes = count_labels(result.labels);
  sizes.resize(result.centers.rows());
  for (std::size_t cluster = 0; cluster < sizes.size(); ++cluster) {
    if (sizes[cluster] > 0) continue;
    std::pair<float, std::size_t> farthest{-1, 0};
    for (std::size_t i = 0; i < points.rows(); ++i) {
      if (sizes[result.labels[i]] > 1) farthest = std::max(farthest, {distances[i], i});
    }
    const std::size_t row = farthest.second;
    --sizes[result.labels[row]];
    result.labels[row] = static_cast<Index>(cluster);
    distances[row] = 0;
    std::copy_n(points.row(row).begin(), points.cols(), result.centers.row(cluster).begin());
  }
  for (const float distance : distances) result.inertia += distance * distance;
  return result;
}

KMeansResult run_lloyd(const Matrix<float>& points, std::size_t count, int max_iterations,
                       Random random) {
  constexpr double kLeastGain = 1e-4;
  KMeansResult result = assign(points, starting_centers(points, count, random));
  for (int iteration = 0; iteration < max_iterations; ++iteration) {
    const double before = result.inertia;
    result = assign(points, group_means(points, result.labels, count));
    if (result.inertia >= before * (1 - kLeastGain)) break;
  }
  return result;
}

}  // namespace

KMeansResult kmeans(const Matrix<float>& points, std::size_t count, const KMeansOptions& options) {
  if (count == 0 || count > points.rows()) {
    fail("{} clusters cannot be made of {} cells; lower `n_domains`", count, points.rows());
  }
  const std::size_t sample_size = std::max(options.sample_size, 20 * count);
  if (points.rows() > sample_size) {
    const auto sample = take_rows(points, Random(options.seed).sample(points.rows(), sample_size));
    return assign(points, kmeans(sample, count, options).centers);
  }
  std::vector<KMeansResult> fits(std::max(options.starts, 1));
  parallel_for(fits.size(), [&](std::size_t start) {
    fits[start] = run_lloyd(points, count, options.max_iterations, Random(options.seed, start + 1));
  });
  return std::move(*std::min_element(fits.begin(), fits.end(), [](const auto& a, const auto& b) {
    return a.inertia < b.inertia;
  }));
}

}  // namespace parcella
