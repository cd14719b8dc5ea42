#include "parcella/features/diffusion.hpp"

#include <gtest/gtest.h>

#include "parcella/core/random.hpp"
#include "parcella/features/layers.hpp"
#include "parcella/features/scale.hpp"

namespace parcella {
namespace {

constexpr Index kGridSide = 40;

Graph square_grid() {
  std::vector<Edge> edges;
  for (Index node = 0; node < kGridSide * kGridSide; ++node) {
    if (node % kGridSide > 0) edges.push_back({node - 1, node});
    if (node >= kGridSide) edges.push_back({node - kGridSide, node});
  }
  return Graph::from_edges(kGridSide * kGridSide, edges);
}

TEST(Diffusion, MatchesTheFormulaAtEveryWidth) {
  Graph graph = square_grid();
  Random random(1);
  graph.weights.resize(graph.targets.size());
  for (float& weight : graph.weights) weight = static_cast<float>(0.1 + random.uniform());
  Matrix<float> values(graph.size(), 23);
  for (float& value : values.flat()) value = static_cast<float>(random.normal());
  const auto smoothed = diffuse(graph, values, 1);
  for (std::size_t node = 0; node < graph.size(); ++node) {
    for (std::size_t j = 0; j < values.cols(); ++j) {
      double sum = 0;
      double total = 0;
      graph.for_each_edge(node, [&](Index neighbor, float weight) {
        sum += weight * values(neighbor, j);
        total += weight;
      });
      ASSERT_NEAR(smoothed(node, j), (values(node, j) + sum / total) / 2, 1e-5);
    }
  }
}

/// Chains of those lengths, one after another.
Graph chains(const std::vector<Index>& lengths) {
  std::vector<Edge> edges;
  Index nodes = 0;
  for (const Index length : lengths) {
    for (Index i = 1; i < length; ++i) edges.push_back({nodes + i - 1, nodes + i});
    nodes += length;
  }
  return Graph::from_edges(nodes, edges);
}

TEST(Islands, JoinSmallPiecesAndNeverCutAnEdge) {
  const auto ends = [](const Graph& graph) {
    std::vector<std::size_t> found;
    for (const Island island : find_islands(graph)) found.push_back(island.end);
    return found;
  };
  const Graph graph = chains({3000, 1, 100, 5000, 7});
  EXPECT_EQ(ends(graph), (std::vector<std::size_t>{3000, 8101, 8108}));
  auto edges = graph.edges();
  edges.push_back({5, 4000});
  EXPECT_EQ(ends(Graph::from_edges(graph.size(), edges)), (std::vector<std::size_t>{8101, 8108}));
}

TEST(Diffusion, IslandByIslandEqualsAllAtOnce) {
  const Graph graph = chains({3000, 1, 100, 5000, 7});
  Random random(1);
  Matrix<float> values(graph.size(), 19);
  for (float& value : values.flat()) value = static_cast<float>(random.normal());
  EXPECT_TRUE(diffuse(graph, values, 5) == Diffusion(graph, values).finish(5));
}

TEST(Scale, IsLongWhereEachIslandIsUniformBeneathItsNoise) {
  const Graph graph = chains({3000, 4000, 2500});
  SpatialFactors factors{Matrix<float>(graph.size(), kFactorColumns), {1.0}};
  Random random(1);
  for (std::size_t node = 0; node < graph.size(); ++node) {
    const float level = node < 3000 ? 100.0F : node < 7000 ? 200.0F : 300.0F;
    factors.scores(node, 0) = level + static_cast<float>(random.normal());
  }
  EXPECT_EQ(choose_scale(factors, graph), kLongestScale);
}

TEST(Diffusion, AlongLayersKeepsTheContrastOfThinOnes) {
  const Graph graph = square_grid();
  Matrix<double> positions(graph.size(), 2);
  Matrix<float> stripes(graph.size(), 1);
  Matrix<float> noisy(graph.size(), 1);
  Random random(1);
  for (Index node = 0; node < kGridSide * kGridSide; ++node) {
    const Index row = node / kGridSide;
    positions(node, 0) = node % kGridSide;
    positions(node, 1) = row;
    stripes(node, 0) = row % 6 < 3 ? 1 : -1;
    noisy(node, 0) = stripes(node, 0) + static_cast<float>(random.normal());
  }
  const auto contrast = [&](const Graph& edges) {
    const auto smoothed = diffuse(edges, stripes, 16);
    double sum = 0;
    for (std::size_t node = 0; node < graph.size(); ++node)
      sum += smoothed(node, 0) * stripes(node, 0);
    return sum / static_cast<double>(graph.size());
  };
  const auto factors = spatial_factors(noisy, graph, CellLength::capped);
  EXPECT_LT(contrast(graph), 0.2);
  EXPECT_GT(contrast(along_layers(graph, positions, factors, 2)), 0.8);
}

}  // namespace
}  // namespace parcella
