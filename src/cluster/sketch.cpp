#include "parcella/cluster/sketch.hpp"

#include <numeric>

#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {

Sketch whole_sketch(const Matrix<float>& points) {
  const auto means = column_means(points);
  const auto spread = covariance(points);
  std::vector<double> precisions(points.cols());
  double varying = 0;
  for (std::size_t j = 0; j < points.cols(); ++j) {
    if (spread(j, j) <= 0) continue;
    precisions[j] = 1 / spread(j, j);
    ++varying;
  }
  Sketch sketch{first_indices(points.rows()), std::vector<float>(points.rows(), 1),
                std::vector<float>(points.rows())};
  parallel_for(
      points.rows(),
      [&](std::size_t i) {
        double score = 0;
        for (std::size_t j = 0; j < points.cols(); ++j) {
          score += precisions[j] * (points(i, j) - means[j]) * (points(i, j) - means[j]);
        }
        sketch.importance[i] = static_cast<float>(1 + score / std::max(varying, 1.0));
      },
      kCellBlock);
  return sketch;
}

Sketch draw(const Sketch& sketch, std::size_t count, Random& random) {
  const std::size_t size = sketch.rows.size();
  if (size <= count) return {first_indices(size), sketch.weights, sketch.importance};
  const double stretch = std::inner_product(sketch.weights.begin(), sketch.weights.end(),
                                            sketch.importance.begin(), 0.0) /
                         static_cast<double>(count);
  Sketch drawn;
  double passed = 0;
  std::size_t draws = 0;
  double next = random.uniform() * stretch;
  for (std::size_t i = 0; i < size; ++i) {
    passed += sketch.weights[i] * sketch.importance[i];
    const std::size_t before = draws;
    while (next < passed) next = (static_cast<double>(++draws) + random.uniform()) * stretch;
    if (draws == before) continue;
    drawn.rows.push_back(static_cast<Index>(i));
    drawn.weights.push_back(static_cast<float>(static_cast<double>(draws - before) * stretch) /
                            sketch.importance[i]);
    drawn.importance.push_back(sketch.importance[i]);
  }
  return drawn;
}

Sketch draw_pairs(const Sketch& whole, const Graph& graph, std::size_t count, Random& random) {
  if (whole.rows.size() <= count) return whole;
  const Sketch anchors = draw(whole, count / 2, random);
  std::vector<std::pair<Index, std::size_t>> ends;
  for (std::size_t i = 0; i < anchors.rows.size(); ++i) {
    const Index node = anchors.rows[i];
    const auto neighbors = graph.neighbors(node);
    ends.emplace_back(node, i);
    ends.emplace_back(neighbors.empty() ? node : neighbors[random.below(neighbors.size())], i);
  }
  std::ranges::sort(ends);
  Sketch drawn;
  for (const auto& [node, anchor] : ends) {
    if (drawn.rows.empty() || drawn.rows.back() != node) {
      drawn.rows.push_back(node);
      drawn.weights.push_back(0);
      drawn.importance.push_back(anchors.importance[anchor]);
    }
    drawn.weights.back() += anchors.weights[anchor] / 2;
  }
  return drawn;
}

}  // namespace parcella
