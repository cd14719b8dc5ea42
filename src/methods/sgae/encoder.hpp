#pragma once

#include "methods/sgae/input.hpp"
#include "methods/sgae/network.hpp"
#include "parcella/methods/encoder.hpp"

namespace parcella::autoencoder {

/// What an Encoder holds, with its types back.
struct EncoderParts {
  InputTransform transform;
  std::vector<Matrix<float>> layers;
  ViewSettings views;  ///< With a floor.
};

Encoder pack(EncoderParts parts);

}  // namespace parcella::autoencoder
