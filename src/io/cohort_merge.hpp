#pragma once

#include "io/cohort_folder.hpp"

namespace parcella {

/// Joins small h5ad files of single samples. Those unlike the commonest in their kind of values,
/// their dimensions or most of their features are left out, so that none can spoil the rest.
Dataset join_alike(const std::vector<std::filesystem::path>& files, ValueKind kind,
                   Journal& journal);

/// Writes the cohort's summaries from those of the named samples, holding one at a time.
void merge_summaries(const CohortFolder& folder, const Names& names);

/// The merged composition.
Table read_composition(const CohortFolder& folder);

}  // namespace parcella
