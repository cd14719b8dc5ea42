#pragma once

#include "methods/extension/query.hpp"

namespace parcella {

// Steps that make a query's sample comparable to the reference.

/// A sample whose neighbouring cells were summed.
struct PooledSample {
  std::vector<Index> pools;  ///< Per cell.
  Measurements measured;     ///< A row per pool.
  Graph graph;
  Matrix<double> coordinates;
};

/// The logarithm of a few counts is not on the scale of that of many, so bins or cells that are far
/// shallower than the reference's are pooled to about its depth. Nothing if they need not be.
std::optional<PooledSample> pool_to_depth(const ReferenceView& view, const Measurements& measured,
                                          std::span<const Index> cells, const Graph& graph,
                                          const Matrix<double>& coordinates);

/// Per marker of a panel, how much farther apart the domains lie in a sample than in the reference.
/// `stacked` is the sample at three scales. Empty if contrasts do not explain how the two differ.
std::vector<float> stain_contrasts(const ReferenceView& view, const Matrix<float>& stacked);

}  // namespace parcella
