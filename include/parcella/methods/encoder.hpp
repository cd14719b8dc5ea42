#pragma once

#include <map>
#include <string>

#include "parcella/core/graph.hpp"

namespace parcella {

/// A trained SGAE encoder with its input transform. It is plain data under snake_case names, so
/// that a file can hold it without knowing the model.
struct Encoder {
  std::map<std::string, Matrix<float>> matrices;  ///< None is empty.
  std::map<std::string, double> settings;

  bool operator==(const Encoder&) const = default;
};

/// The embedding of a tissue's `features` on its `spatial` graph. For the tissue that the encoder
/// was trained on this is X_sgae, in node order. A sample's rows do not depend on other samples.
/// Throws InputError if the encoder is incomplete or was trained on another number of features.
Matrix<float> embed(const Encoder& encoder, const Matrix<float>& features, const Graph& spatial);

}  // namespace parcella
