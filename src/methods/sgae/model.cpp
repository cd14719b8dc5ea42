#include "methods/sgae/model.hpp"

#include <cmath>

#include "methods/sgae/adjacency.hpp"

namespace parcella::autoencoder {

Weights initial_weights(std::size_t features, const SgaeModelOptions& options, Seed seed) {
  std::vector<std::size_t> widths{features};
  widths.insert(widths.end(), options.hidden.begin(), options.hidden.end());
  widths.push_back(options.latent);
  Random random(seed);
  Weights weights;
  weights.encoder = initial_layers(widths, random);
  weights.decoder = initial_layers({widths.rbegin(), widths.rend()}, random);
  return weights;
}

Draw::Draw(const Graph& graph, Random& random)
    : pruned_noise(random()),
      diffused_noise(random()),
      non_edges(sample_non_edges(graph, random)) {}

Model::Model(const Operations& operations, const Weights& weights, SgaeModelOptions options,
             double mixing)
    : operations_(operations),
      options_(std::move(options)),
      views_{mixing, options_.teleport, options_.diffusion_rounds, options_.edge_removal},
      encoder_(upload_all(operations, weights.encoder)),
      decoder_(upload_all(operations, weights.decoder)),
      siamese_(operations, encoder_),
      decoding_(operations, decoder_),
      losses_(operations) {
  if (!weights.centers.empty()) centers_.emplace(operations, weights.centers);
}

void Model::load(const Matrix<float>& features, const Graph& graph) {
  features_.upload(operations_, features);
  graph_ = &graph;
}

Loss Model::differentiate(const Draw& draw) {
  const Tensor features = features_.tensor();
  const auto noisy = [&](Workspace& space, Seed seed) {
    const Tensor out = space.like(operations_, features);
    operations_.perturb(features, static_cast<float>(options_.noise), seed, out);
    return out;
  };
  const Tensor z = siamese_.forward(*graph_, views_, noisy(noisy_[0], draw.pruned_noise),
                                    noisy(noisy_[1], draw.diffused_noise));

  Loss loss;
  const auto add = [&](double& term, double weight, auto&& compute) {
    if (weight == 0) return;
    term = compute(weight);
    loss.total += weight * term;
  };

  const Tensor gradient = gradients_[0].like(operations_, z);
  scale(operations_, z, 0, gradient, Finish::store);
  add(loss.reconstruction, options_.reconstruction_weight, [&](double weight) {
    const Tensor rebuilt = decoding_.forward({&siamese_.adjacency()}, z);
    const double error = losses_.reconstruction(rebuilt, features, weight);
    decoding_.backward(rebuilt, gradient);
    return error;
  });
  add(loss.adjacency, options_.adjacency_weight, [&](double weight) {
    return losses_.adjacency(z, *graph_, draw.non_edges, weight, gradient);
  });
  if (centers_) {
    const Parameter& centers = *centers_;
    add(loss.guidance, options_.guidance_weight,
        [&](double weight) { return losses_.guidance(z, centers, weight, gradient); });
  }

  // Each view makes half of z. From here on, `gradient` is the pruned view's.
  const Tensor of_diffused = gradients_[1].like(operations_, z);
  scale(operations_, gradient, 0.5, of_diffused, Finish::store);
  operations_.copy(of_diffused, gradient);
  const View& pruned = siamese_.pruned();
  const View& diffused = siamese_.diffused();
  add(loss.cell_redundancy, options_.cell_redundancy_weight, [&](double weight) {
    return losses_.cell_redundancy(pruned, diffused, weight, gradient, of_diffused);
  });
  add(loss.feature_redundancy, options_.feature_redundancy_weight, [&](double weight) {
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
  const double rate = options_.learning_rate * root / (1 - std::pow(kMeanDecay, updates_));
  const AdamStep step{static_cast<float>(rate), kMeanDecay, kVarianceDecay,
                      static_cast<float>(kEpsilon * root)};
  const auto move = [&](const Parameter& parameter) {
    operations_.adam(step, parameter.values.tensor, parameter.gradient.tensor,
                     parameter.mean.tensor, parameter.variance.tensor);
  };
  for (const Parameter& layer : encoder_) move(layer);
  for (const Parameter& layer : decoder_) move(layer);
  if (centers_) move(*centers_);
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
