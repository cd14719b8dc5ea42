#pragma once

#include <optional>
#include <vector>

#include "methods/sgae/operations.hpp"
#include "methods/sgae/recipe.hpp"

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

/// One pass through layers H ← tanh(diffusion · H · W + b), the last without the tanh. Only the
/// last `convolutions` layers diffuse, each on its narrower side.
class Pass {
 public:
  Pass(const Operations& operations, const std::vector<Parameter>& layers, std::size_t convolutions)
      : operations_(operations),
        layers_(layers),
        first_convolution_(layers.size() - convolutions),
        steps_(layers.size()) {}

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
  std::size_t first_convolution_;
  std::vector<Step> steps_;
  Diffusion diffusion_;
  Tensor input_;
};

/// A normalised adjacency matrix that keeps its memory from step to step.
class Adjacency {
 public:
  void fill(const Operations& operations, const GraphView& graph,
            const Normalization& normalization, const Pruning& pruning = {});
  const SparseMatrix& matrix() const { return matrix_; }

 private:
  Workspace values_;
  Workspace diagonal_;
  SparseMatrix matrix_;
};

inline std::size_t count_convolutions(const ViewSettings& views, std::size_t layers) {
  return views.convolves_hidden ? layers : 1;
}

/// The shared encoder on both views. The diffused view goes first, and its cosine similarities
/// decide which edges the pruned view loses.
class SiameseEncoder {
 public:
  SiameseEncoder(const Operations& operations, const std::vector<Parameter>& layers,
                 const ViewSettings& settings)
      : operations_(operations),
        settings_(settings),
        passes_{{operations, layers, count_convolutions(settings, layers.size())},
                {operations, layers, count_convolutions(settings, layers.size())}} {}

  /// The graph of the next passes. It has weights, and must last as long as they do.
  void load(const Graph& graph);
  /// The mean of the views' embeddings.
  Tensor forward(Tensor pruned_input, Tensor diffused_input);
  void backward(Tensor pruned_gradient, Tensor diffused_gradient);

  const View& pruned() const { return views_[0]; }
  const View& diffused() const { return views_[1]; }
  const SparseMatrix& adjacency() const { return adjacency_.matrix(); }
  float floor() const { return floor_; }

 private:
  void encode(std::size_t view, const Diffusion& diffusion, Tensor input);
  void prune();

  const Operations& operations_;
  ViewSettings settings_;
  Pass passes_[2];
  View views_[2];
  Workspace units_[2];
  Workspace mean_;
  Workspace cosines_;
  GraphAllocation graph_;
  Adjacency adjacency_;
  Adjacency pruned_adjacency_;
  float floor_ = 0;
};

}  // namespace parcella::autoencoder
