#pragma once

#include "readers/reader.hpp"

namespace parcella {

/// The side of a patch in the SCGP paper, in µm.
inline constexpr double kPatchSide = 12;

/// Tissue is told from glass on a grid this many times finer than the patches.
inline constexpr std::size_t kPatchParts = 4;

/// Throws InputError if the finer grid of so many patches would be absurd.
Matrix<float> make_signal_grid(double patch_rows, double patch_cols,
                               std::size_t parts = kPatchParts);

/// The share of each patch that is tissue, from the total signal on the finer grid.
Matrix<float> tissue_shares(Matrix<float> signal, std::size_t parts = kPatchParts);

/// Leaves out the patches with no more tissue than --min-tissue asks for.
void keep_tissue(Dataset& patches, const std::function<float(std::size_t)>& share, Input& input);

}  // namespace parcella
