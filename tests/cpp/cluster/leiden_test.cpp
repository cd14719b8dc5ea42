#include "parcella/cluster/leiden.hpp"

#include <set>

#include "parcella/cluster/cleanup.hpp"
#include "parcella/cluster/exact_count.hpp"
#include "parcella/core/error.hpp"
#include "support.hpp"

namespace parcella {
namespace {

Graph random_graph(std::size_t nodes, std::size_t edge_count, Random& random) {
  std::vector<Edge> edges(edge_count);
  for (Edge& edge : edges) {
    edge = {static_cast<Index>(random.below(nodes)), static_cast<Index>(random.below(nodes))};
  }
  return Graph::from_edges(nodes, edges);
}

Graph path(Index nodes) {
  std::vector<Edge> edges;
  for (Index node = 1; node < nodes; ++node) edges.push_back({node - 1, node});
  return Graph::from_edges(nodes, edges);
}

TEST(Leiden, NoSingleMoveImprovesItsResult) {
  Random random(1);
  for (Seed seed = 0; seed < 20; ++seed) {
    const Graph graph = random_graph(40, 90, random);
    const auto objective = seed % 2 == 0 ? Objective::potts : Objective::modularity;
    const double resolution = objective == Objective::potts ? 0.1 : 1;
    auto [labels, quality] = leiden(graph, {objective, resolution, 10, seed});
    for (Index& label : labels) {
      const Index own = label;
      for (label = 0; label < 41; ++label) {
        ASSERT_LE(partition_quality(graph, labels, objective, resolution), quality + 1e-4);
      }
      label = own;
    }
  }
}

TEST(Leiden, FixedNodesKeepTheirLabelsWhichNeverMerge) {
  Random random(2);
  for (Seed seed = 0; seed < 30; ++seed) {
    const Graph graph = random_graph(200, 700, random);
    std::vector<Index> start(200, -1);
    std::vector<std::uint8_t> fixed(200, 0);
    for (const Index node : random.sample(200, 20)) {
      start[node] = static_cast<Index>(3 * random.below(4));
      fixed[node] = 1;
    }
    const double resolution = seed % 2 == 0 ? 1e-6 : 0.3;
    const auto labels =
        leiden(graph, {.resolution = resolution, .seed = seed, .start = start, .fixed = fixed})
            .labels;
    for (std::size_t node = 0; node < 200; ++node) {
      if (fixed[node] == 0) continue;
      ASSERT_EQ(labels[node], start[node]);
    }
  }
}

TEST(Leiden, NeverEndsBelowItsStart) {
  Random random(3);
  const Graph graph = random_graph(500, 1500, random);
  const auto good = leiden(graph, {.resolution = 0.02, .iterations = 30});
  const auto cold = leiden(graph, {.resolution = 0.02, .iterations = 1, .seed = 5});
  const auto warm =
      leiden(graph, {.resolution = 0.02, .iterations = 1, .seed = 5, .start = good.labels});
  EXPECT_LT(cold.quality, good.quality);
  EXPECT_GE(warm.quality, good.quality - 1e-6);
}

TEST(LeidenWithCount, MeetsEveryCountOnGraphsInPieces) {
  Random random(4);
  for (const std::size_t edges : {0, 10, 40, 400}) {
    const Graph graph = random_graph(30, edges, random);
    for (std::size_t count = 1; count <= 30; ++count) {
      const auto objective = count % 2 == 0 ? Objective::potts : Objective::modularity;
      const auto labels = leiden_with_count(graph, count, objective, 0).labels;
      const std::set<Index> distinct(labels.begin(), labels.end());
      ASSERT_EQ(distinct.size(), count);
      ASSERT_EQ(*distinct.begin(), 0);
    }
    EXPECT_THROW(leiden_with_count(graph, 31, Objective::potts, 0), InputError);
  }
}

TEST(Cleanup, SmoothingFollowsTheMajorityButKeepsEveryLabel) {
  std::vector<Index> labels{0, 0, 1, 0, 0, 2, 0, 0, 1, 1, 1};
  smooth_labels(path(11), labels);
  EXPECT_EQ(labels, (std::vector<Index>{0, 0, 0, 0, 0, 2, 0, 0, 1, 1, 1}));
}

TEST(Cleanup, CrumbsGoToTheNearestLabel) {
  std::vector<Index> labels{0, 0, 0, 1, 2, 3, 3, 4, 4, 4};
  drop_small(labels, 3);
  fill_from_neighbors(path(10), labels);
  EXPECT_EQ(labels, (std::vector<Index>{0, 0, 0, 0, 0, 4, 4, 4, 4, 4}));
  EXPECT_EQ(crumb_size(10'000, 0.002), 20);
  EXPECT_EQ(crumb_size(10'000'000, 0.002), 200);
}

}  // namespace
}  // namespace parcella
