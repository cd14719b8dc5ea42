#pragma once

#include <vector>

#include "parcella/core/graph.hpp"

namespace parcella {

/// Each cell's piece of tissue, numbered by falling size: the parts of one sample that no edge
/// joins. Crumbs get -1.
std::vector<Index> find_pieces(const Graph& graph);

/// Each cell's batch, from 0. A piece is a batch of its own if it holds the same structures as the
/// others, for then what sets it apart is technique, or its donor. Any other piece may really
/// differ, so it stays with the nearest such piece, as crumbs do.
std::vector<Index> pieces_as_batches(const Matrix<float>& values, const Matrix<double>& positions,
                                     const Graph& graph, std::span<const Index> pieces);

}  // namespace parcella
