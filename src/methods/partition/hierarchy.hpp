#pragma once

#include "parcella/cluster/consensus.hpp"
#include "parcella/cluster/mixture.hpp"
#include "parcella/core/journal.hpp"
#include "parcella/methods/result.hpp"

namespace parcella {

/// A tree in which a result's domains are a level.
struct DomainTree {
  std::vector<Index> leaves;  ///< Per input cell; kUnassigned where the cell has no domain.
  std::vector<Join> joins;    ///< Of the leaves.
  Mixture profile;            ///< A component per domain, in the order of their codes.
};

/// Adds the tables "tree" and "hierarchy", the columns "domain_coarse" and "domain_fine", and a
/// column for each of `levels`. The domains must have their final names.
void add_hierarchy(DomainResult& result, DomainTree tree, std::span<const int> levels,
                   Journal& journal);

}  // namespace parcella
