#pragma once

#include "parcella/cohort/workers.hpp"
#include "parcella/workflow/run.hpp"

namespace parcella {

struct CohortOptions {
  std::string sheet;
  OutputOptions output{.files = {"cells", "h5ad", "report"}};  ///< The files are each sample's.
  std::string reference;
  std::optional<int> n_domains;
  int draw_size = 200'000;
  std::optional<int> workers;
  std::string scheduler;
  double patience = 60;
  ReadOptions read;
  TissueOptions tissue;
  ExtensionOptions extension;
};

OptionTable options_of(CohortOptions& options);

/// Labels the sheet's samples alike, a few at a time, and resumes where an earlier run stopped.
/// Without `start_workers`, this process does them one after another. If samples fail, the others
/// are finished, and then InputError is thrown.
void run_cohort(const CohortOptions& options, Journal& journal,
                const StartWorkers& start_workers = {}, const Invocation& call = {});

/// What a worker does with one of a cohort's tasks.
std::string run_cohort_task(const std::string& task, const ForeignReaders& readers);

}  // namespace parcella
