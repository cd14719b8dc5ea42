#pragma once

#include "methods/sgae/input.hpp"
#include "methods/sgae/network.hpp"
#include "parcella/methods/encoder.hpp"

namespace parcella::autoencoder {

/// What an Encoder holds, with its types back.
struct EncoderParts {
  InputTransform transform;
  std::vector<Matrix<float>> layers;
  double teleport = 0;
  int diffusion_rounds = 0;
  double similarity_floor = 0;

  ViewSettings views() const {
    return {.mixing = transform.mixing,
            .teleport = teleport,
            .diffusion_rounds = diffusion_rounds,
            .floor = static_cast<float>(similarity_floor)};
  }
};

Encoder pack(EncoderParts parts);

}  // namespace parcella::autoencoder
