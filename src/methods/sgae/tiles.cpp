#include "methods/sgae/tiles.hpp"

#include "methods/sgae/tuning.hpp"

namespace parcella::autoencoder {

TileDealer::TileDealer(std::size_t nodes, std::size_t batch_cells, Seed seed)
    : nodes_(nodes),
      tile_cells_(std::max<std::size_t>(batch_cells / kTuning.tiles_per_batch, 1)),
      random_(seed) {}

std::vector<Index> TileDealer::next_batch() {
  std::vector<Index> tiles;
  while (tiles.size() < kTuning.tiles_per_batch) {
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

}  // namespace parcella::autoencoder
