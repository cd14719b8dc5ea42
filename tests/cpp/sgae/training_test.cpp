#include "methods/sgae/training.hpp"

#include <set>

#include "methods/sgae/tiles.hpp"
#include "parcella/core/error.hpp"
#include "parcella/methods/encoder.hpp"
#include "parcella/methods/sgae.hpp"
#include "parcella/simulate/simulate.hpp"
#include "sgae/grid.hpp"
#include "support.hpp"

namespace parcella::autoencoder {
namespace {

const SgaeModelOptions kSmall{.hidden = {16, 24}, .latent = 6, .steps = 12, .guided_steps = 5};
const Recipe kSmallRecipe{.hidden = {16, 24}, .latent = 6};

float largest_difference(FloatView a, FloatView b) {
  float largest = 0;
  for (std::size_t i = 0; i < a.rows; ++i) {
    for (std::size_t j = 0; j < a.cols; ++j)
      largest = std::max(largest, std::abs(a(i, j) - b(i, j)));
  }
  return largest;
}

Dataset simulated_cells() {
  return simulate({.samples = 2, .cells = 700, .domains = 3});
}

Tissue simulated_tissue() {
  Journal journal;
  return prepare_tissue(simulated_cells(), {}, journal);
}

TEST(SgaeTiles, EmbeddingInTilesShowsNoSeams) {
  const Graph graph = ragged_grid(120, 20, 1);
  const Input input{normal_matrix(graph.size(), 8, 2), graph};
  const auto layers = initial_weights(8, kSmallRecipe, 3).encoder;
  for (const ViewSettings& views :
       {ViewSettings{.floor = 0.9F}, ViewSettings{.normalization = {1, true},
                                                  .convolves_hidden = false,
                                                  .pruned_rounds = 6,
                                                  .diffusion_rounds = 12,
                                                  .teleport = 0,
                                                  .floor = 0.9F}}) {
    const Matrix<float> whole = encode(cpu_operations(), input, layers, views);
    const Matrix<float> tiled = encode(cpu_operations(), input, layers, views, 300);
    EXPECT_GT(largest_difference(whole, Matrix<float>(whole.rows(), whole.cols())), 0.3);
    EXPECT_LT(largest_difference(whole, tiled), 1e-5);
  }
}

TEST(SgaeTiles, BatchesAscendAndCoverTheTissueInOneRound) {
  TileDealer dealer(10'000, 1024, 1);
  std::set<Index> seen;
  for (int step = 0; step < 10; ++step) {
    const std::vector<Index> batch = dealer.next_batch();
    EXPECT_LE(batch.size(), 1024U);
    EXPECT_EQ(std::adjacent_find(batch.begin(), batch.end(), std::greater_equal()), batch.end());
    seen.insert(batch.begin(), batch.end());
  }
  EXPECT_EQ(seen.size(), 10'000U);
  EXPECT_EQ(*seen.rbegin(), 9999);
}

TEST(SgaeTraining, ReportsItsLossAndStopsOnceThatIsLevel) {
  const Graph graph = ragged_grid(15, 15, 1);
  const Input input{normal_matrix(graph.size(), 8, 2), graph};
  std::vector<std::string> shown;
  Journal journal({.progress = [&](auto&&, double, const auto& text) { shown.push_back(text); }});
  const auto run = [&](double tolerance) {
    Recipe recipe = kSmallRecipe;
    recipe.tolerance = tolerance;
    return train(cpu_operations(), input, initial_weights(8, recipe, 3), recipe, 300, 4,
                 journal.stage("training"))
        .losses;
  };
  const std::vector<Loss> losses = run(0.02);
  EXPECT_LT(losses.size(), 300U);
  EXPECT_LT(losses.back().total, 0.95 * losses.front().total);
  EXPECT_EQ(shown.at(1), fmt::format("loss {:.4f}", losses.front().total));
  EXPECT_EQ(run(0).size(), 300U);
}

TEST(SgaeEncoder, ReproducesTheEmbeddingOfAllSamplesAndOfOne) {
  const Tissue tissue = simulated_tissue();
  const std::vector<Index> last = rows_by_level(tissue.samples).back();
  for (const SgaeOptions& options :
       {SgaeOptions{.n_domains = {3}, .reach = 9, .model = kSmall},
        SgaeOptions{.n_domains = {3}, .aim = Aim::cell_types, .model = kSmall}}) {
    Journal journal;
    const DomainResult result = sgae(simulated_cells(), {}, options, journal);
    const Matrix<float> found = embed(*result.encoder, tissue.features, tissue.spatial.graph);
    EXPECT_EQ(to_input_order(tissue, found), result.embeddings.at("X_sgae"));
    EXPECT_EQ(embed(*result.encoder, take_rows(tissue.features, last),
                    subgraph(tissue.spatial.graph, last)),
              take_rows(found, last));
  }
}

TEST(SgaeEncoder, RefusesOtherFeaturesAndAnyDamagedPart) {
  const Tissue tissue = simulated_tissue();
  const Graph& graph = tissue.spatial.graph;
  Journal journal;
  const Encoder sound =
      *sgae(simulated_cells(), {}, {.n_domains = {2}, .model = kSmall}, journal).encoder;
  EXPECT_THROW(embed(sound, normal_matrix(tissue.size(), 3, 1), graph), InputError);
  for (const auto& [name, matrix] : sound.matrices) {
    Encoder damaged = sound;
    damaged.matrices[name] = Matrix<float>(matrix.rows() + 1, matrix.cols() + 1);
    EXPECT_THROW(embed(damaged, tissue.features, graph), InputError) << name;
    damaged.matrices.erase(name);
    EXPECT_THROW(embed(damaged, tissue.features, graph), InputError) << name;
  }
  for (const auto& setting : sound.settings) {
    Encoder damaged = sound;
    damaged.settings[setting.first] = NAN;
    EXPECT_THROW(embed(damaged, tissue.features, graph), InputError) << setting.first;
  }
}

TEST(SgaeInput, CellTypesAreJoinedToTheirOwnKindAcrossOthers) {
  // On a chessboard, no first neighbour is of a cell's own type.
  constexpr Index kSide = 9;
  const Graph graph = ragged_grid(kSide, kSide, 1);
  Matrix<float> features = normal_matrix(graph.size(), 4, 2);
  for (std::size_t node = 0; node < graph.size(); node += 2) features(node, 0) += 30;
  InputTransform transform;
  const InputSettings settings{.standardizes = true, .joins_alike = true, .cross_weight = 1};
  const Graph joined = fit_transform(transform, features, graph, settings, 1).graph;
  EXPECT_EQ(joined.degree(0), 0U);
  for (Index node = 1; node < kSide * kSide; ++node) {
    EXPECT_GE(joined.degree(node), 1U);
    joined.for_each_edge(node, [&](Index other, float weight) {
      EXPECT_EQ(std::abs(node / kSide - other / kSide) + std::abs(node % kSide - other % kSide), 2);
      EXPECT_GT(weight, 0.8);
    });
  }
}

TEST(SgaeInput, OnlyEdgesBetweenPreclustersLoseWeight) {
  const Graph graph = ragged_grid(8, 8, 1);
  Matrix<float> features = normal_matrix(graph.size(), 4, 2);
  const auto is_left = [](std::size_t node) { return node % 8 < 4; };
  for (std::size_t node = 0; node < graph.size(); ++node)
    features(node, 0) += is_left(node) ? 30 : 0;
  InputTransform transform;
  const Input input =
      fit_transform(transform, features, graph, {.cross_weight = 0.25, .preclusters = 2}, 1);
  for (std::size_t node = 0; node < graph.size(); ++node) {
    input.graph.for_each_edge(node, [&](Index other, float weight) {
      EXPECT_EQ(weight, is_left(node) == is_left(other) ? 1 : 0.25);
    });
  }
}

}  // namespace
}  // namespace parcella::autoencoder
