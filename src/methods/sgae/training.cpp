#include "methods/sgae/training.hpp"

#include <cmath>
#include <numeric>

#include "methods/sgae/tiles.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/resources.hpp"
#include "parcella/graph/margin.hpp"

namespace parcella::autoencoder {
namespace {

/// Whether the mean loss of the last ten steps is surely within `tolerance` of the ten before.
/// Tiles make the loss noisy, and noise alone must not end the training.
bool is_level(std::span<const Loss> losses, double tolerance) {
  constexpr std::size_t kWindow = kTuning.level_steps;
  if (losses.size() < 2 * kWindow) return false;
  const auto recent = losses.last(2 * kWindow);
  double change = 0;
  double level = 0;
  double jitter = 0;
  for (std::size_t i = 0; i < recent.size(); ++i) {
    change += (i < kWindow ? -recent[i].total : recent[i].total) / kWindow;
    level += recent[i].total / (2 * kWindow);
    if (i > 0) jitter += std::pow(recent[i].total - recent[i - 1].total, 2) / (2 * kWindow - 1);
  }
  return std::abs(change) + 2 * std::sqrt(jitter / kWindow) < tolerance * level;
}

/// The three passes keep each layer's output, and up to three matrices on its narrower side.
void check_memory(std::size_t cells, const Weights& weights) {
  std::size_t floats = 0;
  for (const Matrix<float>& layer : weights.encoder) {
    floats += 3 * layer.cols() + 5 * std::min(layer.rows(), layer.cols());
  }
  require_memory(static_cast<double>(cells * floats * sizeof(float)),
                 fmt::format("training on {} cells a step", cells),
                 "lower `batch_cells` or `hidden`");
}

}  // namespace

void require_finite(double value, const Recipe& recipe) {
  // Single precision must also hold the value's square.
  constexpr double kLargest = 1e15;
  if (std::abs(value) < kLargest) return;
  fail(
      "training diverged: its loss or embedding is no longer finite; lower `learning_rate` (now "
      "{})",
      recipe.learning_rate);
}

Trained train(const Operations& operations, const Input& input, const Weights& start,
              const Recipe& recipe, int steps, Seed seed, const Journal::Stage& stage) {
  check_memory(std::min<std::size_t>(input.graph.size(), recipe.batch_cells), start);
  Model model(operations, start, recipe);
  Random random(seed);
  const bool in_tiles = input.graph.size() > static_cast<std::size_t>(recipe.batch_cells);
  TileDealer dealer(input.graph.size(), recipe.batch_cells, random());
  Graph batch;
  const auto load_batch = [&] {
    const std::vector<Index> nodes = dealer.next_batch();
    batch = subgraph(input.graph, nodes);
    model.load(take_rows(input.features, nodes), batch);
  };
  in_tiles ? load_batch() : model.load(input.features, input.graph);

  std::vector<Loss> losses;
  for (int step = 1; step <= steps && !is_level(losses, recipe.tolerance); ++step) {
    if (in_tiles && step > 1) load_batch();
    const Loss loss = model.differentiate(Draw(random));
    require_finite(loss.total, recipe);
    model.update();
    losses.push_back(loss);
    if (step < steps) {
      stage.progress(static_cast<double>(step) / steps, fmt::format("loss {:.4f}", loss.total));
    }
  }
  return {model.weights(), model.floor(), std::move(losses)};
}

Matrix<float> encode(const Operations& operations, const Input& input,
                     const std::vector<Matrix<float>>& layers, const ViewSettings& views,
                     std::size_t tile_cells) {
  const std::size_t cells = input.graph.size();
  const std::size_t tiles =
      std::min(kTuning.most_embedding_tiles, (cells + tile_cells - 1) / tile_cells);
  const double walk = static_cast<double>(count_convolutions(views, layers.size())) *
                      std::max(views.diffusion_rounds, views.pruned_rounds);
  const auto margin = static_cast<int>(std::ceil(kTuning.margin_per_root_step * std::sqrt(walk)));

  const std::vector<Parameter> parameters = upload_all(operations, layers);
  SiameseEncoder encoder(operations, parameters, views);
  Workspace features;
  Matrix<float> embedding(cells, layers.back().cols());
  for (std::size_t tile = 0; tile < tiles; ++tile) {
    const std::size_t begin = cells * tile / tiles;
    const std::size_t end = cells * (tile + 1) / tiles;
    std::vector<Index> inside(end - begin);
    std::iota(inside.begin(), inside.end(), static_cast<Index>(begin));
    const std::vector<Index> nodes = with_margin(input.graph, std::move(inside), margin);
    const Graph graph = subgraph(input.graph, nodes);
    const Tensor clean = features.upload(operations, take_rows(input.features, nodes));
    encoder.load(graph);
    const Tensor z = encoder.forward(clean, clean);
    const std::size_t first =
        std::lower_bound(nodes.begin(), nodes.end(), static_cast<Index>(begin)) - nodes.begin();
    operations.read(z.slice_rows(first, first + end - begin),
                    embedding.flat().subspan(begin * z.cols, (end - begin) * z.cols));
  }
  return embedding;
}

}  // namespace parcella::autoencoder
