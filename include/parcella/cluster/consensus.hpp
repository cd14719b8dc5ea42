#pragma once

#include <span>
#include <vector>

#include "parcella/core/matrix.hpp"
#include "parcella/core/random.hpp"

namespace parcella {

// Two rows' association is the share of the members that give them one label. It is never formed
// for all pairs: its mean between two groups follows from how each group spreads over the labels.

struct Consensus {
  std::vector<Index> labels;  ///< Per row. Every group has some.
  /// Per member, its labels × groups: the share of each group that has the label, over the number
  /// of members. Summing a row's entries over the members gives its mean association with each
  /// group.
  std::vector<Matrix<float>> votes;
  std::vector<float> cohesion;  ///< Per group, the mean association within it.
};

/// Exactly `count` groups by average linkage on the association, taken as a cosine, which unlike
/// k-means has no taste for equal sizes. `members` label the same rows from 0 to below `count`, and
/// `weights` says how many cells each row stands for. Groups lighter than `least_weight` are merged
/// first.
Consensus find_consensus(const std::vector<std::vector<Index>>& members,
                         std::span<const float> weights, std::size_t count, double least_weight,
                         Seed seed);

/// Adds votes.row(labels[i]) to the i-th row of `sums`.
void add_votes(const Matrix<float>& votes, std::span<const Index> labels, MatrixView<float> sums);

}  // namespace parcella
