#pragma once

#include <vector>

#include "methods/partition/survey.hpp"

namespace parcella {

/// The survey's tree, cut back to its fine level and carried to every node of the field.
struct Labelling {
  std::vector<Index> leaves;         ///< Per node. Every leaf has some.
  std::vector<Index> leaf_of_atoms;  ///< Per atom of the survey.
  std::vector<Join> joins;           ///< The tree of the leaves.
  /// Nodes × the domains of `groups_at(joins, count)`: their mean association.
  Matrix<float> association;
};

/// The members vote on each node: first for one of `count` domains, then for a leaf within it.
/// There are at least `least_leaves`.
Labelling label_field(const Survey& survey, std::size_t count, std::size_t least_leaves,
                      Journal& journal);

/// Turns a node's row of `Labelling::association` into the probability of each domain, of which
/// `domain` is the likeliest. `interior` is the share of the edges around it that cross no border.
void to_probabilities(std::span<float> association, Index domain, float interior);

}  // namespace parcella
