#pragma once

#include "parcella/methods/tissue.hpp"

namespace parcella {

// Sections that lie on top of each other under one sample name would become each other's
// neighbours. Both functions throw InputError where they find that.

/// Finds samples in which most positions hold several cells.
void refuse_repeated_positions(const Tissue& tissue);

/// Finds, in a tissue of one sample, a first run of rows that the later rows lie on top of: no two
/// of its cells come as close as they come to the later ones, and it is a grid of its own or its
/// features have nothing to do with theirs.
void refuse_interleaved_sections(const Tissue& tissue);

}  // namespace parcella
