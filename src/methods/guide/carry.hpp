#pragma once

#include "methods/guide/space.hpp"
#include "parcella/methods/result.hpp"

namespace parcella {

/// Carries marks to the like cells of the domains that they lie in and contradict. `marked` has a
/// code of the result's domains per cell, or kUnassigned.
///
/// In each such domain, the part that is like a stroke is split off, in all samples, if it stands
/// out from the rest. What the marks still contradict then changes only around them.
void carry_marks(const GuideSpace& space, std::span<const Index> marked, DomainResult& result);

}  // namespace parcella
