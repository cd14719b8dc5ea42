#pragma once

#include <span>
#include <vector>

#include "parcella/core/matrix.hpp"
#include "parcella/core/random.hpp"

namespace parcella {

// Two rows' association is the share of the members that give them one label. It is never formed
// for all pairs: its mean between two groups follows from how each group spreads over the labels.

/// Each member's labels of the same rows, from 0.
using Members = std::vector<std::vector<Index>>;

/// `count` small groups of rows that the members treat alike, by k-means on a random projection of
/// the labels.
std::vector<Index> find_atoms(std::span<const std::vector<Index>> members, std::size_t count,
                              Seed seed);

/// The total weight of each label from 0 to the largest.
std::vector<double> group_weights(std::span<const Index> groups, std::span<const float> weights);

/// Labels × groups: the share of each group's weight that has each of one member's `count` labels.
Matrix<float> label_shares(std::span<const Index> labels, std::size_t count,
                           std::span<const Index> groups, std::span<const float> weights);

/// Groups × groups: their mean association, from each member's `label_shares`.
Matrix<double> mean_association(std::span<const Matrix<float>> shares);

/// A step of an agglomeration. Each group is named by its first item, and `kept` is the lower.
struct Join {
  Index kept;
  Index dropped;
  double cost;
};

struct LinkOptions {
  /// Of two pairs that are about as alike, the lighter joins first: 0 is plain average linkage,
  /// which leaves stray cells to the end, and 1 is like Ward's, which favours equal sizes.
  double size_exponent = 0.22;
  double least_weight = 0;  ///< Lighter groups are joined first.
  /// Per item, or empty. Each family becomes one group before any two families are joined.
  std::span<const Index> families;
};

/// Joins all items by average linkage on their association, taken as a cosine.
std::vector<Join> link_by_average(Matrix<double> association, std::vector<double> weights,
                                  const LinkOptions& options);

/// Each item's group where `count` are left, numbered from 0 in order of their first items.
std::vector<Index> groups_at(std::span<const Join> joins, std::size_t count);

struct Consensus {
  std::vector<Index> labels;  ///< Per row. Every group has some.
};

/// Exactly `count` groups of rows, from members with at most `count` labels. `weights` says how
/// many cells each row stands for. Groups lighter than `least_weight` are merged first.
Consensus find_consensus(const Members& members, std::span<const float> weights, std::size_t count,
                         double least_weight, Seed seed);

/// Adds votes.row(labels[i]) to the i-th row of `sums`.
void add_votes(const Matrix<float>& votes, std::span<const Index> labels, MatrixView<float> sums);

}  // namespace parcella
