#pragma once

#include <optional>
#include <vector>

#include "methods/sgae/operations.hpp"

namespace parcella::autoencoder {

/// A trained matrix, with its gradient and Adam's moments. A layer's holds its weights, inputs ×
/// outputs, above one row of biases.
struct Parameter {
  Parameter(const Operations& operations, const Matrix<float>& start);

  Allocation values;
  Allocation gradient;
  Allocation mean;
  Allocation variance;
};

std::vector<Parameter> upload_all(const Operations& operations,
                                  const std::vector<Matrix<float>>& matrices);

/// Layers between successive `widths`, with Glorot's uniform weights and no bias.
std::vector<Matrix<float>> initial_layers(const std::vector<std::size_t>& widths, Random& random);

/// `rounds` of Y ← teleport · H + (1 − teleport) · matrix · Y, from Y = H. As a polynomial in a
/// symmetric matrix it is its own transpose.
struct Diffusion {
  const SparseMatrix* matrix = nullptr;
  int rounds = 1;
  float teleport = 0;
};

/// One pass through graph convolutions H ← tanh(diffusion · H · W + b), the last without the tanh.
/// Each layer diffuses on its narrower side.
class Pass {
 public:
  Pass(const Operations& operations, const std::vector<Parameter>& layers)
      : operations_(operations), layers_(layers), steps_(layers.size()) {}

  /// The input and the diffusion's matrix must last until `backward`.
  Tensor forward(const Diffusion& diffusion, Tensor input);
  /// Adds to the layers' gradients, and to `input_gradient` if there is one. The activations are
  /// used up.
  void backward(Tensor output_gradient, std::optional<Tensor> input_gradient = {});

 private:
  struct Step {
    Workspace narrow;
    Workspace rounds[2];
    Workspace output;
  };

  void diffuse(Step& step, Tensor in, Tensor out, const Finish& finish) const;

  const Operations& operations_;
  const std::vector<Parameter>& layers_;
  std::vector<Step> steps_;
  Diffusion diffusion_;
  Tensor input_;
};

/// One view's embedding, and its rows at unit length.
struct View {
  Tensor z;
  Tensor unit;
  std::vector<float> inverse_lengths;
};

/// How the two views see the graph.
struct ViewSettings {
  double mixing = 1;
  double teleport = 0;
  int diffusion_rounds = 0;
  double edge_removal = 0;
  /// Edges less alike than this are removed. Without it, the share `edge_removal` sets it.
  std::optional<float> floor;
};

/// The shared encoder on both views. The diffused view goes first, and its cosine similarities
/// decide which edges the pruned view loses.
class SiameseEncoder {
 public:
  SiameseEncoder(const Operations& operations, const std::vector<Parameter>& layers)
      : operations_(operations), passes_{{operations, layers}, {operations, layers}} {}

  /// The mean of the views' embeddings. `graph` has weights, and must last until `backward`.
  Tensor forward(const Graph& graph, const ViewSettings& settings, Tensor pruned_input,
                 Tensor diffused_input);
  void backward(Tensor pruned_gradient, Tensor diffused_gradient);

  const View& pruned() const { return views_[0]; }
  const View& diffused() const { return views_[1]; }
  const SparseMatrix& adjacency() const { return adjacency_; }
  float floor() const { return floor_; }

 private:
  void encode(std::size_t view, const Diffusion& diffusion, Tensor input);

  const Operations& operations_;
  Pass passes_[2];
  View views_[2];
  Workspace units_[2];
  Workspace mean_;
  SparseMatrix adjacency_;
  SparseMatrix pruned_adjacency_;
  float floor_ = 0;
};

}  // namespace parcella::autoencoder
