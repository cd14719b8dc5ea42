#pragma once

#include "parcella/methods/tissue.hpp"

namespace parcella {

/// Takes the steps at seams and the staining gradients out of `tissue.measured`, and sets
/// `tissue.tiles` and `tissue.batches`. Each sample is judged alone, so a run, its reference and an
/// extension see the same values.
void remove_technique(Tissue& tissue, const Dataset& dataset, const FeatureOptions& options,
                      Journal& journal);

}  // namespace parcella
