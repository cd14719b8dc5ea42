#pragma once

#include <vector>

#include "methods/factor_field.hpp"
#include "parcella/cluster/mixture.hpp"

namespace parcella {

struct Labelling {
  std::vector<Index> labels;  ///< Per node. Every label has some.
  Matrix<float> support;      ///< Nodes × labels: each node's mean association with each domain.
  Mixture profile;            ///< The domains' unsmoothed factors, for the hierarchy.
};

/// One labelling for each of `counts`: the consensus of mixtures that are fitted, on a sketch of at
/// most `sketch_size` nodes, to the factors smoothed in many ways.
std::vector<Labelling> label_by_ensemble(const FactorField& field,
                                         const std::vector<std::size_t>& counts,
                                         std::size_t sketch_size, Seed seed, Journal& journal);

}  // namespace parcella
