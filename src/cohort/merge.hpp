#pragma once

#include "store/cohort_folder.hpp"

namespace parcella {

/// Writes the cohort's summaries from those of the named samples, holding one at a time.
void merge_summaries(const CohortFolder& folder, const Names& names);

}  // namespace parcella
