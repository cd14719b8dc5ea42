#pragma once

#include <memory>
#include <vector>

#include "parcella/core/values.hpp"

namespace parcella {

/// What to subtract from the normalised values of each tile's cells. Counts cannot be corrected in
/// place: a gain does not bring back a count that was lost, and a shift would make them dense.
struct TileOffsets {
  std::vector<Index> tiles;  ///< Per cell, its row of `offsets`, or -1.
  Matrix<float> offsets;     ///< Tiles × features.
};

/// A dataset's values as the methods read them: all finite, and with technique taken out. Rows and
/// columns are the dataset's. Copies are cheap, and share the dataset's memory where nothing needed
/// a correction.
struct Measurements {
  Values values;
  std::vector<Index> features;  ///< Those to cluster on, ascending.
  std::shared_ptr<const TileOffsets> offsets;
};

}  // namespace parcella
