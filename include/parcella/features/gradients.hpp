#pragma once

#include "parcella/core/graph.hpp"

namespace parcella {

/// The slow staining gradient of one piece of tissue, to be subtracted from `logs`, its cells'
/// logarithmic intensities. It averages 0, and is empty if there is none.
///
/// As in the bias-field correction of MRI (Van Leemput et al. 1999), cell states and a polynomial
/// in the first two coordinates are fitted in turn. The field then follows what differs among like
/// cells, not where each kind of cell lies.
Matrix<float> staining_gradient(const Matrix<float>& logs, const Matrix<double>& positions,
                                const Graph& graph);

}  // namespace parcella
