#pragma once

#include "methods/sgae/operations.hpp"

namespace parcella::autoencoder {

// Every graph here has weights.

/// (1 − mixing) · I + mixing · D^-½ (A + I) D^-½, for the A that has `weights` on the graph's
/// edges. The paper's matrix has a `mixing` of 1; less shortens the network's reach.
SparseMatrix normalized_adjacency(const Graph& graph, std::span<const float> weights,
                                  double mixing);

/// The similarity below which `share` of the edges lie.
float similarity_floor(const Graph& graph, std::span<const float> similarities, double share);

/// As many random pairs as the graph has edges: those edges under a random renumbering of the
/// nodes, which keeps the pairs symmetric. A pair that is an edge gets no weight. Targets are in no
/// order.
Graph sample_non_edges(const Graph& graph, Random& random);

}  // namespace parcella::autoencoder
