#pragma once

#include "parcella/core/journal.hpp"
#include "parcella/features/factors.hpp"
#include "parcella/methods/tissue.hpp"

namespace parcella {

/// A tissue's spatial factors. Its nodes are cells or, for very fine bins, pools of them.
struct FactorField {
  Graph graph;
  std::vector<Index> nodes;  ///< For each node of the tissue, that of the field.
  SpatialFactors unit;
  int scale = 1;  ///< Rounds of diffusion.

  // Only for the ensemble.
  SpatialFactors capped;
  Graph layers;  ///< The same edges, weighted to follow layers.
};

/// Without the parts that only the ensemble needs.
FactorField plain_field(const Tissue& tissue);

/// Of `features`, which has a row for each node of the tissue.
FactorField full_field(const Tissue& tissue, Matrix<float> features, Journal& journal);

}  // namespace parcella
