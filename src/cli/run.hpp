#pragma once

#include "parcella/cohort/workers.hpp"
#include "parcella/core/journal.hpp"
#include "parcella/workflow/invocation.hpp"

namespace parcella::cli {

/// What the Python package lends to the commands. The plain program leaves it empty.
struct Host {
  ForeignReaders readers;
  StartWorkers start_workers;
};

/// Runs the command line, given without the program's name, and returns the exit status.
int run(const Names& arguments, const Host& host);

}  // namespace parcella::cli
