#pragma once

#include "parcella/graph/neighbors.hpp"

namespace parcella {

/// The symmetric neighbour graph with UMAP's weights (McInnes et al. 2018), scanpy's default.
Graph fuzzy_graph(const Neighbors& neighbors);

/// Coordinates in which the Euclidean distance is diffusion pseudotime. The graph must be connected
/// and have at least three nodes.
Matrix<float> diffusion_map(Graph graph);

}  // namespace parcella
