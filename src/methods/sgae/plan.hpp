#pragma once

#include "methods/sgae/recipe.hpp"
#include "parcella/methods/sgae.hpp"

namespace parcella::autoencoder {

/// All that the variant, the aim, the data and the user decide between them.
struct Plan {
  InputSettings input;
  Recipe recipe;
  double reach = 0;  ///< In rounds of diffusion.
};

/// The shared options, with the variant's choice for each that is still at its default.
TissueOptions plan_tissue(TissueOptions shared, const SgaeOptions& options);

/// The paper joins nearest neighbours, unless a layout is given. Nothing if the tissue's graph
/// serves.
std::optional<Graph> plan_graph(const Tissue& tissue, const Dataset& dataset,
                                const TissueOptions& shared, const SgaeOptions& options);

/// Records the settings that the options left open.
Plan plan_model(const Tissue& tissue, const SgaeOptions& options, Seed seed, Journal& journal);

}  // namespace parcella::autoencoder
