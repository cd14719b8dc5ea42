#pragma once

#include "parcella/features/factors.hpp"

namespace parcella {

/// The graph with weights that make diffusion run along layers and borders, not across them.
///
/// The factors are smoothed for `rounds`, and their changes along the edges are averaged over a
/// wider area into a structure tensor, as in coherence-enhancing diffusion. An edge that points the
/// way they change gets a low weight. Where no direction stands out, the weights are equal.
Graph along_layers(const Graph& graph, const Matrix<double>& coordinates,
                   const SpatialFactors& factors, int rounds);

}  // namespace parcella
