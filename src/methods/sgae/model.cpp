#include "methods/sgae/model.hpp"

#include <cmath>
#include <numeric>

namespace parcella::autoencoder {

Weights initial_weights(std::size_t features, const Recipe& recipe, Seed seed) {
  std::vector<std::size_t> widths{features};
  widths.insert(widths.end(), recipe.hidden.begin(), recipe.hidden.end());
  widths.push_back(recipe.latent);
  Random random(seed);
  Weights weights;
  weights.encoder = initial_layers(widths, random);
  if (!recipe.mirrors_encoder) widths = {widths.front(), widths.back()};
  weights.decoder = initial_layers({widths.rbegin(), widths.rend()}, random);
  return weights;
}

std::vector<Index> Draw::shuffled(std::size_t cells) const {
  std::vector<Index> order = first_indices(cells);
  Random(pairs).shuffle(order);
  return order;
}

Model::Model(const Operations& operations, const Weights& weights, Recipe recipe)
    : operations_(operations),
      recipe_(std::move(recipe)),
      encoder_(upload_all(operations, weights.encoder)),
      decoder_(upload_all(operations, weights.decoder)),
      siamese_(operations, encoder_, recipe_.views),
      decoding_(operations, decoder_, recipe_.mirrors_encoder ? decoder_.size() : 0),
      losses_(operations) {
  if (!weights.centers.empty()) centers_.emplace(operations, weights.centers);
}

void Model::load(const Matrix<float>& features, const Graph& graph) {
  features_.upload(operations_, features);
  siamese_.load(graph);
  edge_weight_ = std::accumulate(graph.weights.begin(), graph.weights.end(), 0.0) / 2;
}

float Model::floor() {
  siamese_.forward(features_.tensor(), features_.tensor());
  return siamese_.floor();
}

Loss Model::differentiate(const Draw& draw) {
  const Tensor features = features_.tensor();
  const Mask mask{static_cast<float>(recipe_.masked_share), draw.hidden_cells};
  const auto noisy = [&](Workspace& space, Seed seed) {
    const Tensor out = space.like(operations_, features);
    operations_.perturb(features, static_cast<float>(recipe_.noise), seed, mask, out);
    return out;
  };
  const Tensor z =
      siamese_.forward(noisy(noisy_[0], draw.pruned_noise), noisy(noisy_[1], draw.diffused_noise));

  Loss loss;
  const auto add = [&](double& term, double weight, auto&& compute) {
    if (weight == 0) return;
    term = compute(weight);
    loss.total += weight * term;
  };

  const Tensor gradient = gradients_[0].like(operations_, z);
  operations_.scale(z, 0, gradient, Finish::store);
  add(loss.reconstruction, recipe_.reconstruction_weight, [&](double weight) {
    const Tensor rebuilt = decoding_.forward({&siamese_.adjacency()}, z);
    const double error = losses_.reconstruction(rebuilt, features, mask, weight);
    decoding_.backward(rebuilt, gradient);
    return error;
  });
  add(loss.adjacency, recipe_.adjacency_weight, [&](double weight) {
    return losses_.adjacency(z, siamese_.adjacency().pattern, edge_weight_, draw.shuffled(z.rows),
                             weight, gradient);
  });
  if (centers_) {
    const Parameter& centers = *centers_;
    add(loss.guidance, recipe_.guidance_weight,
        [&](double weight) { return losses_.guidance(z, centers, weight, gradient); });
  }

  // Each view makes half of z. From here on, `gradient` is the pruned view's.
  const Tensor of_diffused = gradients_[1].like(operations_, z);
  operations_.scale(gradient, 0.5, of_diffused, Finish::store);
  operations_.scale(gradient, 0.5, gradient, Finish::store);
  const View& pruned = siamese_.pruned();
  const View& diffused = siamese_.diffused();
  add(loss.cell_redundancy, recipe_.cell_redundancy_weight, [&](double weight) {
    return losses_.cell_redundancy(pruned, diffused, weight, gradient, of_diffused);
  });
  add(loss.feature_redundancy, recipe_.feature_redundancy_weight, [&](double weight) {
    return losses_.feature_redundancy(pruned.z, diffused.z, weight, gradient, of_diffused);
  });
  siamese_.backward(gradient, of_diffused);
  return loss;
}

void Model::update() {
  // Kingma and Ba's constants.
  constexpr double kMeanDecay = 0.9;
  constexpr double kVarianceDecay = 0.999;
  constexpr double kEpsilon = 1e-8;
  ++updates_;
  const double root = std::sqrt(1 - std::pow(kVarianceDecay, updates_));
  const double rate = recipe_.learning_rate * root / (1 - std::pow(kMeanDecay, updates_));
  AdamStep step{static_cast<float>(rate), kMeanDecay, kVarianceDecay,
                static_cast<float>(kEpsilon * root)};
  const auto move = [&](const Parameter& parameter) {
    operations_.adam(step, parameter.values.tensor, parameter.gradient.tensor,
                     parameter.mean.tensor, parameter.variance.tensor);
  };
  if (centers_) move(*centers_);
  step.kept = static_cast<float>(std::max(1 - recipe_.learning_rate * recipe_.weight_decay, 0.0));
  for (const Parameter& layer : encoder_) move(layer);
  for (const Parameter& layer : decoder_) move(layer);
}

Weights Model::collect(Allocation Parameter::* part) const {
  const auto fetch = [&](const Parameter& parameter) {
    return download(operations_, (parameter.*part).tensor);
  };
  Weights weights;
  for (const Parameter& layer : encoder_) weights.encoder.push_back(fetch(layer));
  for (const Parameter& layer : decoder_) weights.decoder.push_back(fetch(layer));
  if (centers_) weights.centers = fetch(*centers_);
  return weights;
}

}  // namespace parcella::autoencoder
