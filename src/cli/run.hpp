#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/workers.hpp"
#include "parcella/readers/read.hpp"

namespace parcella::cli {

/// What the Python package lends to the commands. The plain program leaves it empty.
struct Host {
  ForeignReaders readers;
  std::function<std::unique_ptr<Workers>(const WorkerRequest&)> start_workers;
};

/// Runs the command line, given without the program's name, and returns the exit status.
int run(const std::vector<std::string>& arguments, const Host& host);

/// What a worker does with one of a cohort's tasks.
std::string run_cohort_task(const std::string& task, const ForeignReaders& readers);

}  // namespace parcella::cli
