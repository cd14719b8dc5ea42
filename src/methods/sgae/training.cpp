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
  constexpr std::size_t kWindow = 10;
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

void require_finite(double value, const SgaeModelOptions& options) {
  // Single precision must also hold the value's square.
  constexpr double kLargest = 1e15;
  if (std::abs(value) < kLargest) return;
  fail(
      "training diverged: its loss or embedding is no longer finite; lower `learning_rate` (now "
      "{})",
      options.learning_rate);
}

Trained train(const Operations& operations, const Input& input, const Weights& start,
              const SgaeModelOptions& options, int steps, Seed seed, const Journal::Stage& stage) {
  check_memory(std::min<std::size_t>(input.graph.size(), options.batch_cells), start);
  Model model(operations, start, options, input.mixing);
  Random random(seed);
  const bool in_tiles = input.graph.size() > static_cast<std::size_t>(options.batch_cells);
  TileDealer dealer(input.graph.size(), options.batch_cells, random());
  Graph batch;
  if (!in_tiles) model.load(input.features, input.graph);

  std::vector<Loss> losses;
  for (int step = 1; step <= steps && !is_level(losses, options.tolerance); ++step) {
    if (in_tiles) {
      const std::vector<Index> nodes = dealer.next_batch();
      batch = subgraph(input.graph, nodes);
      model.load(take_rows(input.features, nodes), batch);
    }
    const Loss loss = model.differentiate(Draw(in_tiles ? batch : input.graph, random));
    require_finite(loss.total, options);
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
  // Each tile costs a pass over all nodes, so their number is capped.
  constexpr std::size_t kMostTiles = 128;
  const std::size_t cells = input.graph.size();
  const std::size_t tiles = std::min(kMostTiles, (cells + tile_cells - 1) / tile_cells);
  // A walk of this many steps strays about its square root from home, and hardly ever thrice that.
  const auto walk = static_cast<double>(layers.size()) * std::max(views.diffusion_rounds, 1);
  const auto margin = static_cast<int>(std::ceil(3 * std::sqrt(walk)));

  const std::vector<Parameter> parameters = upload_all(operations, layers);
  SiameseEncoder encoder(operations, parameters);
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
    const Tensor z = encoder.forward(graph, views, clean, clean);
    const std::size_t first =
        std::lower_bound(nodes.begin(), nodes.end(), static_cast<Index>(begin)) - nodes.begin();
    operations.copy(z.slice_rows(first, first + end - begin),
                    embedding.view().slice_rows(begin, end));
  }
  return embedding;
}

}  // namespace parcella::autoencoder
