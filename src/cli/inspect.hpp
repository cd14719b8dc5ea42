#pragma once

#include "cli/command.hpp"
#include "parcella/io/read.hpp"

namespace parcella::cli {

struct InspectOptions {
  Names inputs;
  bool json = false;
  ReadOptions read;
};

OptionTable options_of(InspectOptions& options);

void inspect(const InspectOptions& options, const Call& call);

}  // namespace parcella::cli
