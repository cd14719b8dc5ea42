#pragma once

#include <vector>

#include "parcella/cluster/leiden.hpp"

namespace parcella {

struct CountedPartition {
  std::vector<Index> labels;  ///< Every node has one, from 0 to count − 1, by falling size.
  double resolution = 0;      ///< Where the search ended.
};

/// Exactly `count` communities: searches Leiden's resolution until that many are more than crumbs,
/// then merges the rest along their strongest ties. Throws InputError above the number of nodes.
CountedPartition leiden_with_count(const Graph& graph, std::size_t count, Objective objective,
                                   Seed seed);

}  // namespace parcella
