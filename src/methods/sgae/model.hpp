#pragma once

#include "methods/sgae/losses.hpp"
#include "parcella/methods/sgae_model.hpp"

namespace parcella::autoencoder {

/// What training changes, in the host's memory. Layers are laid out as in Parameter.
struct Weights {
  std::vector<Matrix<float>> encoder;
  std::vector<Matrix<float>> decoder;
  Matrix<float> centers;  ///< Empty without guidance.
};

Weights initial_weights(std::size_t features, const SgaeModelOptions& options, Seed seed);

/// The random part of one step.
struct Draw {
  Draw(const Graph& graph, Random& random);

  Seed pruned_noise;
  Seed diffused_noise;
  Graph non_edges;
};

/// Each term before its weight, and their weighted sum. A term of weight 0 is not computed.
struct Loss {
  double reconstruction = 0;
  double adjacency = 0;
  double cell_redundancy = 0;
  double feature_redundancy = 0;
  double guidance = 0;
  double total = 0;
};

/// The whole autoencoder on a device, and its optimiser.
class Model {
 public:
  Model(const Operations& operations, const Weights& weights, SgaeModelOptions options,
        double mixing);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  /// The cells of the next steps. `graph` has weights, and must last as long as they do.
  void load(const Matrix<float>& features, const Graph& graph);
  /// Adds the loss's gradient to the parameters'.
  Loss differentiate(const Draw& draw);
  /// One step of Adam, which clears the gradients.
  void update();

  Weights weights() const { return collect(&Parameter::values); }
  Weights gradients() const { return collect(&Parameter::gradient); }
  /// The similarity below which the last step removed an edge.
  float floor() const { return siamese_.floor(); }

 private:
  Weights collect(Allocation Parameter::* part) const;

  const Operations& operations_;
  SgaeModelOptions options_;
  ViewSettings views_;
  std::vector<Parameter> encoder_;
  std::vector<Parameter> decoder_;
  std::optional<Parameter> centers_;
  int updates_ = 0;

  SiameseEncoder siamese_;
  Pass decoding_;
  Losses losses_;
  const Graph* graph_ = nullptr;
  Workspace features_;
  Workspace noisy_[2];
  Workspace gradients_[2];
};

}  // namespace parcella::autoencoder
