#pragma once

#include "parcella/core/graph.hpp"

namespace parcella {

/// Smooths values in steps. In a round, each row keeps half of itself and takes the other half from
/// its neighbours, by the weights of their edges. The reach grows as the root of the rounds.
class Diffusion {
 public:
  /// `values` are those of all nodes, or of the island that begins at node `first`.
  Diffusion(const Graph& graph, Matrix<float> values, std::size_t first = 0)
      : graph_(graph), first_(first), values_(std::move(values)) {}

  /// The values after that many rounds in all, which must not be fewer than in the last call.
  const Matrix<float>& after(int rounds);
  /// The same, leaving nothing behind.
  Matrix<float> finish(int rounds) &&;

 private:
  const Graph& graph_;
  std::size_t first_;
  Matrix<float> values_;
  Matrix<float> spare_;
  int rounds_ = 0;
};

Matrix<float> diffuse(const Graph& graph, Matrix<float> values, int rounds);

}  // namespace parcella
