#pragma once

#include "cohort/task.hpp"

namespace parcella {

/// How a run has left the samples. The lists have an entry per row of the sheet.
struct CohortOutcome {
  const CohortFolder& folder;
  const std::vector<SheetRow>& rows;
  const Names& names;
  std::vector<Outcome> samples;
  NovelDomains novel;
};

/// Writes the files at the top of the folder from the finished samples, and then throws InputError
/// if any sample failed. Files that are still current are left alone if `may_be_current`.
void finish_cohort(const CohortOutcome& outcome, const RunRequest& request, bool may_be_current,
                   Journal& journal);

}  // namespace parcella
