#pragma once

#include "methods/sgae/network.hpp"

namespace parcella::autoencoder {

/// The terms of the objective, none of which forms a cells × cells matrix. Each returns its loss
/// and adds `weight` times its gradient to the tensors given for that.
class Losses {
 public:
  explicit Losses(const Operations& operations) : operations_(operations) {}

  /// The mean squared error of the cells that the mask scores. Its gradient replaces `rebuilt`.
  double reconstruction(Tensor rebuilt, Tensor features, const Mask& mask, double weight);

  /// The weighted mean cross-entropy of sigmoid(zᵢ · zⱼ), over the edges, whose weights sum to
  /// `edge_weight`, and over as many random pairs: the same edges between `shuffled` cells.
  double adjacency(Tensor z, const GraphView& graph, double edge_weight,
                   std::span<const Index> shuffled, double weight, Tensor gradient);

  /// mean (Sᵢᵢ − 1)² + mean Sᵢⱼ², i ≠ j, for S the cosine similarities between the views' rows.
  double cell_redundancy(const View& a, const View& b, double weight, Tensor a_gradient,
                         Tensor b_gradient);

  /// The same for the cosine similarities between the views' columns.
  double feature_redundancy(Tensor a, Tensor b, double weight, Tensor a_gradient,
                            Tensor b_gradient);

  /// KL(P‖Q) per cell.
  double guidance(Tensor z, const Parameter& centers, double weight, Tensor gradient);

 private:
  Matrix<float> cross(Tensor a, Tensor b);
  /// out += a · b, for a small b.
  void add_product(Tensor a, const Matrix<float>& b, Tensor out, Finish::Kind kind = Finish::add);

  const Operations& operations_;
  Workspace small_;
  Workspace unit_gradient_;
};

}  // namespace parcella::autoencoder
