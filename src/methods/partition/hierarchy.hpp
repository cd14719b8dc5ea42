#pragma once

#include "parcella/cluster/mixture.hpp"
#include "parcella/core/journal.hpp"
#include "parcella/methods/result.hpp"

namespace parcella {

/// Joins the result's domains two at a time, and adds the table "hierarchy" and a column for each
/// of `levels`. `profile` has one component per domain, in the order of their codes.
void add_hierarchy(DomainResult& result, Mixture profile, std::span<const int> levels,
                   Journal& journal);

}  // namespace parcella
