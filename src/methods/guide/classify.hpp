#pragma once

#include "methods/guide/space.hpp"

namespace parcella {

/// Per node of the space.
struct Classified {
  std::vector<Index> labels;
  std::vector<float> confidence;
};

/// Gives every node one of the labels, each of which must have a marked node.
///
/// Kernel regression on the marks is the prior of a Gaussian mixture on all nodes. The mixture
/// finds where the domains part; the kernels keep what the marks say against it.
Classified classify(const GuideSpace& space, std::vector<std::vector<Index>> marked_by_label);

}  // namespace parcella
