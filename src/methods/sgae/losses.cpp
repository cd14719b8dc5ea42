#include "methods/sgae/losses.hpp"

#include <cmath>

namespace parcella::autoencoder {
namespace {

/// What each off-diagonal entry of a square matrix weighs in their mean.
double pair_share(std::size_t size) {
  return size > 1 ? 1 / (static_cast<double>(size) * static_cast<double>(size - 1)) : 0;
}

}  // namespace

Matrix<float> Losses::cross(Tensor a, Tensor b) {
  const Tensor product = small_.upload(operations_, Matrix<float>(a.cols, b.cols));
  operations_.add_cross_product(a, b, product);
  return download(operations_, product);
}

void Losses::add_product(Tensor a, const Matrix<float>& b, Tensor out, Finish::Kind kind) {
  operations_.multiply(a, small_.upload(operations_, b), out, {kind});
}

double Losses::reconstruction(Tensor rebuilt, Tensor features, const Mask& mask, double weight) {
  const double entries =
      static_cast<double>(features.rows * features.cols) * (mask.share > 0 ? mask.share : 1);
  return operations_.squared_error(rebuilt, features, mask, static_cast<float>(weight / entries)) /
         entries;
}

double Losses::adjacency(Tensor z, const GraphView& graph, double edge_weight,
                         std::span<const Index> shuffled, double weight, Tensor gradient) {
  if (edge_weight == 0) return 0;
  const auto factor = static_cast<float>(weight / (2 * edge_weight));
  const double of_edges = operations_.edge_loss(graph, {}, z, 1, factor, gradient);
  const double of_pairs = operations_.edge_loss(graph, shuffled, z, -1, factor, gradient);
  return (of_edges + of_pairs) / (2 * edge_weight);
}

double Losses::cell_redundancy(const View& a, const View& b, double weight, Tensor a_gradient,
                               Tensor b_gradient) {
  const std::size_t cells = a.z.rows;
  const double own_share = 1 / static_cast<double>(cells);
  const double other_share = pair_share(cells);

  // For unit rows, Σ Sᵢⱼ² = Σ (AᵀA) ⊙ (BᵀB). The diagonal is then taken out again.
  Matrix<float> a_gram = cross(a.unit, a.unit);
  Matrix<float> b_gram = cross(b.unit, b.unit);
  double loss = 0;
  for (std::size_t at = 0; at < a_gram.flat().size(); ++at) {
    loss += other_share * a_gram.data()[at] * b_gram.data()[at];
    a_gram.data()[at] *= static_cast<float>(2 * weight * other_share);
    b_gram.data()[at] *= static_cast<float>(2 * weight * other_share);
  }
  const CosineLoss diagonal{static_cast<float>(weight * own_share),
                            static_cast<float>(weight * other_share)};
  const auto differentiate = [&](const View& view, const View& other,
                                 const Matrix<float>& other_gram, Tensor gradient) {
    const Tensor of_unit = unit_gradient_.like(operations_, view.z);
    add_product(view.unit, other_gram, of_unit, Finish::store);
    return operations_.cosine_loss(view, other.unit, diagonal, of_unit, gradient);
  };
  differentiate(a, b, b_gram, a_gradient);
  return loss + differentiate(b, a, a_gram, b_gradient) / weight;
}

double Losses::feature_redundancy(Tensor a, Tensor b, double weight, Tensor a_gradient,
                                  Tensor b_gradient) {
  const std::size_t width = a.cols;
  const Matrix<float> a_gram = cross(a, a);
  const Matrix<float> b_gram = cross(b, b);
  const Matrix<float> products = cross(a, b);

  // Each gradient is a mix of the other view's columns, less a multiple of its own.
  Matrix<float> a_from_a(width, width);
  Matrix<float> a_from_b(width, width);
  Matrix<float> b_from_a(width, width);
  Matrix<float> b_from_b(width, width);
  double loss = 0;
  for (std::size_t i = 0; i < width; ++i) {
    for (std::size_t j = 0; j < width; ++j) {
      const double a_square = a_gram(i, i) + kLeastSquaredLength;
      const double b_square = b_gram(j, j) + kLeastSquaredLength;
      const double lengths = std::sqrt(a_square * b_square);
      const double cosine = products(i, j) / lengths;
      const double excess = i == j ? cosine - 1 : cosine;
      const double share = i == j ? 1 / static_cast<double>(width) : pair_share(width);
      const double slope = 2 * weight * share * excess;
      loss += share * excess * excess;
      a_from_b(j, i) = b_from_a(i, j) = static_cast<float>(slope / lengths);
      a_from_a(i, i) -= static_cast<float>(slope * cosine / a_square);
      b_from_b(j, j) -= static_cast<float>(slope * cosine / b_square);
    }
  }
  add_product(a, a_from_a, a_gradient);
  add_product(b, a_from_b, a_gradient);
  add_product(a, b_from_a, b_gradient);
  add_product(b, b_from_b, b_gradient);
  return loss;
}

double Losses::guidance(Tensor z, const Parameter& centers, double weight, Tensor gradient) {
  const auto cells = static_cast<double>(z.rows);
  return operations_.cluster_loss(z, centers.values.tensor, static_cast<float>(weight / cells),
                                  gradient, centers.gradient.tensor) /
         cells;
}

}  // namespace parcella::autoencoder
