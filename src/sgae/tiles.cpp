#include "sgae/tiles.hpp"

#include <numeric>

namespace parcella::autoencoder {
namespace {
/// Enough places in each batch that its statistics stand for the whole tissue's.
constexpr std::size_t kTilesPerBatch = 16;
}  // namespace

TileDealer::TileDealer(std::size_t nodes, std::size_t batch_cells, Seed seed)
    : nodes_(nodes),
      tile_cells_(std::max<std::size_t>(batch_cells / kTilesPerBatch, 1)),
      random_(seed) {}

std::vector<Index> TileDealer::next_batch() {
  std::vector<Index> tiles;
  while (tiles.size() < kTilesPerBatch) {
    if (deck_.empty()) {
      deck_ = first_indices((nodes_ + tile_cells_ - 1) / tile_cells_);
      random_.shuffle(deck_);
    }
    tiles.push_back(deck_.back());
    deck_.pop_back();
  }
  std::sort(tiles.begin(), tiles.end());
  tiles.erase(std::unique(tiles.begin(), tiles.end()), tiles.end());
  std::vector<Index> batch;
  for (const Index tile : tiles) {
    const std::size_t end = std::min(nodes_, (tile + 1) * tile_cells_);
    for (std::size_t node = tile * tile_cells_; node < end; ++node) {
      batch.push_back(static_cast<Index>(node));
    }
  }
  return batch;
}

std::vector<Index> with_margin(const Graph& graph, std::size_t begin, std::size_t end, int hops) {
  std::vector<Index> nodes(end - begin);
  std::iota(nodes.begin(), nodes.end(), static_cast<Index>(begin));
  std::vector<bool> reached(graph.size());
  for (const Index node : nodes) reached[node] = true;
  std::size_t next = 0;
  for (int hop = 0; hop < hops; ++hop) {
    for (const std::size_t rim = nodes.size(); next < rim; ++next) {
      for (const Index neighbor : graph.neighbors(nodes[next])) {
        if (!reached[neighbor]) nodes.push_back(neighbor);
        reached[neighbor] = true;
      }
    }
  }
  std::sort(nodes.begin(), nodes.end());
  return nodes;
}

}  // namespace parcella::autoencoder
