#pragma once

#include <vector>

#include "parcella/core/graph.hpp"

namespace parcella {

/// `nodes`, which must be distinct, and all within `hops` edges of them, ascending.
std::vector<Index> with_margin(const Graph& graph, std::vector<Index> nodes, int hops);

}  // namespace parcella
