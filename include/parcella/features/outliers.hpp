#pragma once

#include "parcella/core/matrix.hpp"

namespace parcella {

/// The rows, centred, with those beyond the median length m pulled in from l to m·(l/m)^¼. Their
/// direction and order stay, but a heavy tail no longer cuts them off from their neighbours.
Matrix<float> damp_outliers(Matrix<float> rows);

}  // namespace parcella
