#pragma once

#include "methods/sgae/losses.hpp"

namespace parcella::autoencoder {

/// What training changes, in the host's memory. Layers are laid out as in Parameter.
struct Weights {
  std::vector<Matrix<float>> encoder;
  std::vector<Matrix<float>> decoder;
  Matrix<float> centers;  ///< Empty without guidance.
};

Weights initial_weights(std::size_t features, const Recipe& recipe, Seed seed);

/// The random part of one step.
struct Draw {
  explicit Draw(Random& random)
      : pruned_noise(random()), diffused_noise(random()), hidden_cells(random()), pairs(random()) {}

  /// The permutation that makes random pairs of the edges.
  std::vector<Index> shuffled(std::size_t cells) const;

  Seed pruned_noise;
  Seed diffused_noise;
  Seed hidden_cells;
  Seed pairs;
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
  Model(const Operations& operations, const Weights& weights, Recipe recipe);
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
  /// The similarity below which the loaded cells, without noise, lose an edge.
  float floor();

 private:
  Weights collect(Allocation Parameter::* part) const;

  const Operations& operations_;
  Recipe recipe_;
  std::vector<Parameter> encoder_;
  std::vector<Parameter> decoder_;
  std::optional<Parameter> centers_;
  int updates_ = 0;

  SiameseEncoder siamese_;
  Pass decoding_;
  Losses losses_;
  double edge_weight_ = 0;
  Workspace features_;
  Workspace noisy_[2];
  Workspace gradients_[2];
};

}  // namespace parcella::autoencoder
