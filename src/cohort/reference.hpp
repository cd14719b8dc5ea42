#pragma once

#include "cohort/task.hpp"

namespace parcella {

/// Up to `most` of the rows, ascending, spread over the groups that the sheet's columns make. The
/// order of the sheet does not change which they are.
std::vector<Index> spread_over_groups(const std::vector<SheetRow>& rows, std::size_t most);

/// Runs a task like the given one for each of those rows.
using RunOnRows =
    std::function<std::vector<Outcome>(std::span<const Index> rows, const Task& like)>;

/// Leaves in `folder.reference()` the reference that was given, the one that an earlier run drew
/// with the same settings, or else one fitted on pieces of the samples.
void provide_reference(const CohortOptions& options, const CohortFolder& folder,
                       const std::vector<SheetRow>& rows, const Names& names, const RunOnRows& run,
                       Journal& journal);

}  // namespace parcella
