#pragma once

#include "parcella/core/graph.hpp"

namespace parcella {

/// Each row replaced by the mean of itself and its neighbours, `rounds` times over.
Matrix<float> neighborhood_means(const Graph& graph, Matrix<float> values, int rounds = 1);

}  // namespace parcella
