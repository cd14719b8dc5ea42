#pragma once

#include <string>
#include <vector>

#include "parcella/io/read.hpp"

namespace parcella::cli {

/// What the Python package lends to the commands. The plain program leaves it empty.
struct Host {
  ForeignReaders readers;
};

/// Runs the command line, given without the program's name, and returns the exit status.
int run(const std::vector<std::string>& arguments, const Host& host);

}  // namespace parcella::cli
