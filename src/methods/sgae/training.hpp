#pragma once

#include "methods/sgae/input.hpp"
#include "methods/sgae/model.hpp"
#include "methods/sgae/tuning.hpp"
#include "parcella/core/journal.hpp"

namespace parcella::autoencoder {

struct Trained {
  Weights weights;
  float floor = 0;  ///< The similarity below which the first view lacks an edge.
  std::vector<Loss> losses;
};

/// Throws InputError if a loss or an embedding's value shows that training has diverged.
void require_finite(double value, const Recipe& recipe);

/// Up to `steps` steps of Adam from `start`, with guidance if that has centres. Ends early once the
/// loss is level. Throws InputError if the loss stops being finite.
Trained train(const Operations& operations, const Input& input, const Weights& start,
              const Recipe& recipe, int steps, Seed seed, const Journal::Stage& stage);

/// The embedding without noise, in tiles with a margin.
Matrix<float> encode(const Operations& operations, const Input& input,
                     const std::vector<Matrix<float>>& layers, const ViewSettings& views,
                     std::size_t tile_cells = kTuning.embedding_tile);

}  // namespace parcella::autoencoder
