#pragma once

#include "cli/run.hpp"

namespace parcella::cli {

/// What a running command is given.
struct Call {
  Journal& journal;
  const Host& host;
  Invocation invocation;
};

/// `run` keeps alive what the options point to. Every command also gets --threads and --quiet.
struct Command {
  std::string name;
  std::string summary;
  OptionTable options;
  std::function<void(const Call&)> run;
};

/// In the order of the help.
std::vector<Command> all_commands();

/// The message with the options that it names as flags.
std::string with_flags(std::string_view message, const OptionTable& options);

}  // namespace parcella::cli
