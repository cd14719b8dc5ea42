#pragma once

#include "parcella/cohort/workers.hpp"
#include "parcella/core/journal.hpp"
#include "parcella/workflow/invocation.hpp"

namespace parcella::cli {

/// What the Python package lends to the commands. The plain program leaves it empty.
struct Host {
  ForeignReaders readers;
  StartWorkers start_workers;
  /// Downloads the example of that name, writes it to the folder, and returns its sample sheet.
  std::function<std::filesystem::path(const std::string&, const std::filesystem::path&, Journal&)>
      write_example;
};

/// Runs the command line, given without the program's name, and returns the exit status.
int run(const Names& arguments, const Host& host);

}  // namespace parcella::cli
