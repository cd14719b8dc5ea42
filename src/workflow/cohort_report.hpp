#pragma once

#include "parcella/report/report.hpp"
#include "store/cohort_folder.hpp"

namespace parcella {

/// The page of the named samples, from their previews and the merged composition. `result` has the
/// domains' names and the tables, but no cells.
std::string render_cohort_report(const CohortFolder& folder, const Names& names,
                                 DomainResult result, ReportContent content);

/// The same from a finished cohort's files alone.
std::string render_cohort_report(const CohortFolder& folder, ReportContent content);

}  // namespace parcella
