#pragma once

#include <span>
#include <vector>

#include "parcella/core/product.hpp"

namespace parcella {

/// Points packed for scanning. The score q·(p − o) + bias of a query q rises as p gets nearer, and
/// equals (‖q − o‖² − ‖q − p‖²)/2. An origin o amid the points keeps the rounding small.
struct PointBlock {
  PointBlock() = default;
  PointBlock(const Matrix<float>& points, std::span<const Index> rows,
             std::span<const double> origin);

  std::vector<Index> rows;
  PackedMatrix packed;
  std::vector<float> biases;  ///< Padded to whole panels with a score that never wins.
};

/// The best points so far for each of a batch of queries, best first.
struct Shortlists {
  Shortlists(std::span<const Index> query_rows, std::size_t count, bool skip_self);

  std::span<const Index> query_rows;
  bool skip_self;  ///< Whether queries and points are rows of one matrix.
  Matrix<float> scores;
  Matrix<Index> rows;
};

/// Offers every point of the block to the shortlists numbered `slots`.
void scan_block(const Matrix<float>& queries, std::span<const Index> slots, const PointBlock& block,
                Shortlists& shortlists);

/// Appends `slot` to the visitors of each point whose score beats `least`. `products` holds the
/// scores less their biases, and is as long as those.
void visit_above(std::span<const float> products, const PointBlock& block, float least, Index slot,
                 std::vector<std::vector<Index>>& visitors);

}  // namespace parcella
