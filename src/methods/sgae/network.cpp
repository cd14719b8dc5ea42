#include "methods/sgae/network.hpp"

#include <cmath>
#include <limits>

namespace parcella::autoencoder {
namespace {

Tensor weights_of(const Allocation& layer) {
  return layer.tensor.slice_rows(0, layer.tensor.rows - 1);
}

Tensor bias_of(const Allocation& layer) {
  return layer.tensor.slice_rows(layer.tensor.rows - 1, layer.tensor.rows);
}

}  // namespace

Parameter::Parameter(const Operations& operations, const Matrix<float>& start) {
  for (Allocation* part : {&values, &gradient, &mean, &variance}) {
    *part = operations.allocate(start.rows(), start.cols());
  }
  operations.write(start.flat(), values.tensor);
}

std::vector<Parameter> upload_all(const Operations& operations,
                                  const std::vector<Matrix<float>>& matrices) {
  std::vector<Parameter> parameters;
  parameters.reserve(matrices.size());
  for (const auto& matrix : matrices) parameters.emplace_back(operations, matrix);
  return parameters;
}

std::vector<Matrix<float>> initial_layers(const std::vector<std::size_t>& widths, Random& random) {
  std::vector<Matrix<float>> layers;
  for (std::size_t i = 0; i + 1 < widths.size(); ++i) {
    Matrix<float>& layer = layers.emplace_back(widths[i] + 1, widths[i + 1]);
    const double bound = std::sqrt(6.0 / static_cast<double>(widths[i] + widths[i + 1]));
    for (float& weight : layer.flat().first(widths[i] * widths[i + 1])) {
      weight = static_cast<float>(bound * (2 * random.uniform() - 1));
    }
  }
  return layers;
}

void Pass::diffuse(Step& step, Tensor in, Tensor out, const Finish& finish) const {
  Tensor last = in;
  for (int round = 1; round < diffusion_.rounds; ++round) {
    const Tensor next = step.rounds[round % 2].like(operations_, in);
    operations_.propagate(*diffusion_.matrix, last, diffusion_.teleport, in, next, {});
    last = next;
  }
  operations_.propagate(*diffusion_.matrix, last, diffusion_.teleport, in, out, finish);
}

Tensor Pass::forward(const Diffusion& diffusion, Tensor input) {
  diffusion_ = diffusion;
  input_ = input;
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    Step& step = steps_[i];
    const Tensor weights = weights_of(layers_[i].values);
    const Tensor output = step.output.shape(operations_, input.rows, weights.cols);
    const Finish finish{i + 1 < layers_.size() ? Finish::tanh : Finish::store,
                        bias_of(layers_[i].values)};
    if (i < first_convolution_) {
      operations_.multiply(input, weights, output, finish);
    } else if (weights.rows <= weights.cols) {
      const Tensor narrow = step.narrow.like(operations_, input);
      diffuse(step, input, narrow, {});
      operations_.multiply(narrow, weights, output, finish);
    } else {
      const Tensor narrow = step.narrow.like(operations_, output);
      operations_.multiply(input, weights, narrow, {});
      diffuse(step, narrow, output, finish);
    }
    input = output;
  }
  return input;
}

void Pass::backward(Tensor output_gradient, std::optional<Tensor> input_gradient) {
  Tensor gradient = output_gradient;
  for (std::size_t i = layers_.size(); i-- > 0;) {
    Step& step = steps_[i];
    const Tensor weights = weights_of(layers_[i].values);
    const Tensor narrow = step.narrow.tensor();
    const Tensor input = i > 0 ? steps_[i - 1].output.tensor() : input_;
    const std::optional<Tensor> below = i > 0 ? input : input_gradient;
    const Finish finish{i > 0 ? Finish::tanh_slope : Finish::add};

    operations_.add_column_sums(gradient, bias_of(layers_[i].gradient));
    if (i < first_convolution_) {
      operations_.add_cross_product(input, gradient, weights_of(layers_[i].gradient));
      if (!below) return;
      operations_.multiply(gradient, weights.transposed(), *below, finish);
    } else if (weights.rows <= weights.cols) {
      operations_.add_cross_product(narrow, gradient, weights_of(layers_[i].gradient));
      if (!below) return;
      operations_.multiply(gradient, weights.transposed(), narrow, {});
      diffuse(step, narrow, *below, finish);
    } else {
      diffuse(step, gradient, narrow, {});
      operations_.add_cross_product(input, narrow, weights_of(layers_[i].gradient));
      if (!below) return;
      operations_.multiply(narrow, weights.transposed(), *below, finish);
    }
    gradient = *below;
  }
}

void Adjacency::fill(const Operations& operations, const GraphView& graph,
                     const Normalization& normalization, const Pruning& pruning) {
  matrix_ = {graph, values_.shape(operations, 1, graph.ends),
             diagonal_.shape(operations, 1, graph.nodes)};
  operations.normalize(normalization, pruning, matrix_);
}

void SiameseEncoder::load(const Graph& graph) {
  graph_ = operations_.upload(graph);
  adjacency_.fill(operations_, graph_.view, settings_.normalization);
}

void SiameseEncoder::encode(std::size_t view, const Diffusion& diffusion, Tensor input) {
  const Tensor z = passes_[view].forward(diffusion, input);
  views_[view] = {z, units_[view].like(operations_, z)};
  operations_.unit_rows(z, views_[view].unit);
}

void SiameseEncoder::prune() {
  const GraphView& graph = graph_.view;
  const Tensor cosines = cosines_.shape(operations_, 1, graph.ends);
  operations_.edge_cosines(graph, diffused().unit, cosines);
  floor_ = settings_.floor.value_or(std::numeric_limits<float>::lowest());
  const auto removed =
      static_cast<std::size_t>(settings_.edge_removal * static_cast<double>(graph.ends));
  if (!settings_.floor && removed > 0) {
    floor_ = operations_.order_statistic(cosines, std::min(removed, graph.ends - 1));
  }
  pruned_adjacency_.fill(operations_, graph, settings_.normalization, {cosines.data, floor_});
}

Tensor SiameseEncoder::forward(Tensor pruned_input, Tensor diffused_input) {
  const Diffusion page_rank{&adjacency(), settings_.diffusion_rounds,
                            static_cast<float>(settings_.teleport)};
  encode(1, page_rank.rounds > 0 ? page_rank : Diffusion{&adjacency(), settings_.pruned_rounds},
         diffused_input);
  prune();
  encode(0, {&pruned_adjacency_.matrix(), settings_.pruned_rounds}, pruned_input);

  const Tensor mean = mean_.like(operations_, pruned().z);
  operations_.scale(pruned().z, 0.5, mean, Finish::store);
  operations_.scale(diffused().z, 0.5, mean, Finish::add);
  return mean;
}

void SiameseEncoder::backward(Tensor pruned_gradient, Tensor diffused_gradient) {
  passes_[0].backward(pruned_gradient);
  passes_[1].backward(diffused_gradient);
}

}  // namespace parcella::autoencoder
