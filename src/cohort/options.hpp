#pragma once

#include "parcella/cohort/cohort.hpp"

namespace parcella {

void check_options(const CohortOptions& options, bool can_start_workers);

/// Those that decide what is read and how it is prepared, less the defaults.
Record preparation_settings(const CohortOptions& options);

}  // namespace parcella
