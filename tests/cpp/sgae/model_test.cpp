#include "methods/sgae/model.hpp"

#include <hwy/targets.h>

#include "sgae/dense_model.hpp"
#include "sgae/grid.hpp"
#include "support.hpp"

namespace parcella::autoencoder {
namespace {

using dense::Dense;

constexpr double Recipe::* kWeights[] = {
    &Recipe::reconstruction_weight, &Recipe::adjacency_weight, &Recipe::cell_redundancy_weight,
    &Recipe::feature_redundancy_weight, &Recipe::guidance_weight};

Matrix<float> perturbed(const Matrix<float>& matrix, double deviation, Seed seed,
                        const Mask& mask = {}) {
  const Operations& operations = cpu_operations();
  Workspace in;
  Workspace out;
  const Tensor clean = in.upload(operations, matrix);
  operations.perturb(clean, static_cast<float>(deviation), seed, mask, out.like(operations, clean));
  return download(operations, out.tensor());
}

Weights random_weights(std::size_t features, const Recipe& recipe) {
  Weights weights = initial_weights(features, recipe, 3);
  Random random(4);
  for (auto* layers : {&weights.encoder, &weights.decoder}) {
    for (Matrix<float>& layer : *layers) {
      for (float& bias : layer.row(layer.rows() - 1))
        bias = static_cast<float>(random.normal() / 8);
    }
  }
  weights.centers = normal_matrix(3, recipe.latent, 5);
  return weights;
}

/// Compares a few entries of each row, the biases included, with central differences.
void expect_gradient(dense::Problem& problem, Dense& values, const Matrix<float>& found) {
  constexpr double kStep = 1e-5;
  double largest = 0;
  for (const float value : found.flat()) largest = std::max<double>(largest, std::abs(value));
  Random random(values.rows());
  for (int trial = 0; trial < 8; ++trial) {
    const std::size_t row = trial < 2 ? values.rows() - 1 : random.below(values.rows());
    const std::size_t col = trial % 2 == 0 ? values.cols() - 1 : random.below(values.cols());
    const double kept = values(row, col);
    values(row, col) = kept + kStep;
    const double above = problem.loss().total;
    values(row, col) = kept - kStep;
    const double below = problem.loss().total;
    values(row, col) = kept;
    EXPECT_NEAR(found(row, col), (above - below) / (2 * kStep), 1e-3 * largest + 1e-8)
        << "entry " << row << ", " << col << " of " << values.rows() << " × " << values.cols();
  }
}

void expect_dense_model(const Operations& operations, const Recipe& recipe) {
  const Graph graph = ragged_grid(5, 6, 1);
  const Matrix<float> features = normal_matrix(graph.size(), 7, 2);
  const Weights weights = random_weights(features.cols(), recipe);
  Random random(6);
  const Draw draw(random);
  Model model(operations, weights, recipe);
  model.load(features, graph);
  const Loss found = model.differentiate(draw);

  const Mask mask{static_cast<float>(recipe.masked_share), draw.hidden_cells};
  dense::Problem problem{recipe,
                         mask,
                         Dense(features.view()),
                         Dense(perturbed(features, recipe.noise, draw.pruned_noise, mask).view()),
                         Dense(perturbed(features, recipe.noise, draw.diffused_noise, mask).view()),
                         dense::weights_of(graph),
                         dense::renumbered(dense::weights_of(graph), draw.shuffled(graph.size()))};
  for (const auto& layer : weights.encoder) problem.encoder.emplace_back(layer.view());
  for (const auto& layer : weights.decoder) problem.decoder.emplace_back(layer.view());
  problem.centers = Dense(weights.centers.view());
  const double expected = problem.loss().total;
  ASSERT_GT(expected, 1e-3);
  EXPECT_NEAR(found.total, expected, 1e-4 * expected);

  const Weights gradients = model.gradients();
  for (std::size_t i = 0; i < weights.encoder.size(); ++i) {
    expect_gradient(problem, problem.encoder[i], gradients.encoder[i]);
  }
  for (std::size_t i = 0; i < weights.decoder.size(); ++i) {
    expect_gradient(problem, problem.decoder[i], gradients.decoder[i]);
  }
  expect_gradient(problem, problem.centers, gradients.centers);
}

void expect_each_loss(const Operations& operations) {
  for (const auto kept : kWeights) {
    Recipe recipe{.hidden = {12, 33}, .latent = 5};
    for (const auto weight : kWeights) recipe.*weight = weight == kept ? 0.7 : 0;
    expect_dense_model(operations, recipe);
  }
}

void expect_whole_loss(const Operations& operations) {
  expect_dense_model(operations, {.hidden = {130, 131}, .views = {.normalization = {0.6F}}});
  expect_dense_model(
      operations,
      {.hidden = {4}, .latent = 9, .views = {.diffusion_rounds = 1, .edge_removal = 0.3}});
  expect_dense_model(operations, {.hidden = {21},
                                  .latent = 5,
                                  .mirrors_encoder = false,
                                  .views = {.normalization = {0.8F, true},
                                            .convolves_hidden = false,
                                            .pruned_rounds = 3,
                                            .teleport = 0},
                                  .masked_share = 0.4});
}

TEST(SgaeModel, EachLossAndItsGradientMatchTheDenseFormulas) {
  expect_each_loss(cpu_operations());
}

TEST(SgaeModel, TheWholeLossMatchesOnEveryInstructionSet) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    expect_whole_loss(cpu_operations());
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(SgaeModel, UpdatesFollowAdamWithWeightDecay) {
  const Recipe recipe{.hidden = {6}, .latent = 3, .learning_rate = 0.01, .weight_decay = 2};
  const Graph graph = ragged_grid(4, 4, 1);
  Model model(cpu_operations(), random_weights(5, recipe), recipe);
  model.load(normal_matrix(graph.size(), 5, 2), graph);
  Dense expected(model.weights().encoder[0].view());
  Dense mean(expected.rows(), expected.cols());
  Dense variance = mean;
  Random random(1);
  for (int step = 1; step <= 5; ++step) {
    model.differentiate(Draw(random));
    const Matrix<float> gradient = model.gradients().encoder[0];
    model.update();
    const Matrix<float> found = model.weights().encoder[0];
    for (std::size_t at = 0; at < found.flat().size(); ++at) {
      const double slope = gradient.data()[at];
      const double m = mean.data()[at] = 0.9 * mean.data()[at] + 0.1 * slope;
      const double v = variance.data()[at] = 0.999 * variance.data()[at] + 0.001 * slope * slope;
      expected.data()[at] *= 1 - 0.01 * 2;
      expected.data()[at] -= 0.01 * m / (1 - std::pow(0.9, step)) /
                             (std::sqrt(v / (1 - std::pow(0.999, step))) + 1e-8);
      ASSERT_NEAR(found.data()[at], expected.data()[at], 1e-5);
    }
    EXPECT_EQ(model.gradients().encoder[0], Matrix<float>(found.rows(), found.cols()));
  }
}

TEST(SgaeModel, ManyBlocksGiveWhatOneGives) {
  // Copies of a tissue have its mean losses, but span several of the threads' blocks.
  constexpr std::size_t kCopies = 90;
  const Graph one = ragged_grid(5, 6, 1);
  const Matrix<float> features = normal_matrix(one.size(), 7, 2);
  Random random(1);
  const Draw draw(random);
  const auto repeated = [&](const Graph& graph) {
    Graph all;
    for (std::size_t node = 0; node < kCopies * graph.size(); ++node) {
      graph.for_each_edge(node % graph.size(), [&](Index other, float weight) {
        all.targets.push_back(static_cast<Index>(node - node % graph.size()) + other);
        all.weights.push_back(weight);
      });
      all.offsets.push_back(all.targets.size());
    }
    return all;
  };
  const Recipe recipe{
      .views = {.edge_removal = 0}, .noise = 0, .adjacency_weight = 0, .cell_redundancy_weight = 0};
  const auto gradient = [&](const Graph& graph) {
    std::vector<Index> rows = first_indices(graph.size());
    for (Index& row : rows) row %= static_cast<Index>(one.size());
    Model model(cpu_operations(), random_weights(7, recipe), recipe);
    model.load(take_rows(features, rows), graph);
    model.differentiate(draw);
    return model.gradients().encoder[0];
  };
  const Matrix<float> expected = gradient(one);
  const Graph many = repeated(one);
  const Matrix<float> found = on_threads(1, [&] { return gradient(many); });
  for (std::size_t at = 0; at < found.flat().size(); ++at) {
    ASSERT_NEAR(found.data()[at], expected.data()[at], 1e-5);
  }
  EXPECT_EQ(found, on_threads(5, [&] { return gradient(many); }));
}

TEST(SgaeModel, NoiseIsNormalAroundOneAndFreshForEachSeed) {
  const Matrix<float> ones(4000, 25, 1.0F);
  const Matrix<float> noise = perturbed(ones, 0.1, 1);
  const std::vector<float> values(noise.flat().begin(), noise.flat().end());
  EXPECT_NEAR(quantile(values, 0.5), 1, 0.002);
  EXPECT_NEAR(quantile(values, 0.1587), 0.9, 0.002);
  EXPECT_NEAR(quantile(values, 0.9772), 1.2, 0.004);
  const Dense spread = covariance(noise);
  for (std::size_t i = 0; i < spread.rows(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) EXPECT_NEAR(spread(i, j), i == j ? 0.01 : 0, 0.001);
  }
  EXPECT_NE(noise, perturbed(ones, 0.1, 2));
}

TEST(SgaeModel, AMaskHidesItsShareOfWholeCellsAndKeepsTheMean) {
  const Matrix<float> seen = perturbed(Matrix<float>(20'000, 3, 1.0F), 0, 1, {0.4F, 2});
  double hidden = 0;
  for (std::size_t cell = 0; cell < seen.rows(); ++cell) {
    ASSERT_EQ(seen(cell, 0), seen(cell, 2));
    hidden += seen(cell, 0) == 0 ? 1 : 0;
  }
  EXPECT_NEAR(hidden / 20'000, 0.4, 0.01);
  EXPECT_NEAR(column_means(seen)[0], 1, 0.02);
}

TEST(SgaeModel, RandomPairsComeFromAPermutationAndAreSeldomEdges) {
  const Graph graph = ragged_grid(12, 12, 1);
  const std::size_t n = graph.size();
  const Dense edges = dense::weights_of(graph);
  Random random(2);
  double shared = 0;
  constexpr int kDraws = 20;
  for (int draw = 0; draw < kDraws; ++draw) {
    const Dense pairs = dense::renumbered(edges, Draw(random).shuffled(n));
    ASSERT_EQ(dense::sum(n, n, [&](auto i, auto j) { return pairs(i, j) > 0; }),
              graph.targets.size());
    shared += dense::sum(n, n, [&](auto i, auto j) { return pairs(i, j) * edges(i, j) > 0; });
  }
  EXPECT_LT(shared / kDraws, 0.05 * static_cast<double>(graph.targets.size()));
}

TEST(SgaeModel, PageRankRoundsNearTheInverse) {
  const Graph graph = ragged_grid(5, 6, 1);
  const std::size_t n = graph.size();
  const Operations& operations = cpu_operations();
  Matrix<float> identity(n + 1, n);
  for (std::size_t i = 0; i < n; ++i) identity(i, i) = 1;
  const auto layers = upload_all(operations, {identity});
  Adjacency sparse;
  sparse.fill(operations, operations.upload(graph).view, {});
  Workspace input;
  Pass pass(operations, layers, 1);
  const Matrix<float> found =
      download(operations, pass.forward({&sparse.matrix(), 60, 0.2F},
                                        input.upload(operations, Matrix<float>(identity, 0, n))));

  const Dense adjacency = dense::normalized(dense::weights_of(graph), {});
  const Dense expected =
      solve(dense::tabulate(n, n, [&](auto i, auto j) { return (i == j) - 0.8 * adjacency(i, j); }),
            dense::tabulate(n, n, [](auto i, auto j) { return 0.2 * (i == j); }));
  for (std::size_t at = 0; at < n * n; ++at)
    EXPECT_NEAR(found.data()[at], expected.data()[at], 1e-5);
}

}  // namespace
}  // namespace parcella::autoencoder
