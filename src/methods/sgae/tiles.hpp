#pragma once

#include <vector>

#include "parcella/core/random.hpp"

namespace parcella::autoencoder {

// Nodes follow a space-filling curve, so a run of them is a compact tile of tissue.

/// Deals out batches of small tiles from all over the tissue. Every tile comes up once before any
/// comes up again.
class TileDealer {
 public:
  TileDealer(std::size_t nodes, std::size_t batch_cells, Seed seed);
  /// Ascending.
  std::vector<Index> next_batch();

 private:
  std::size_t nodes_;
  std::size_t tile_cells_;
  Random random_;
  std::vector<Index> deck_;
};

}  // namespace parcella::autoencoder
