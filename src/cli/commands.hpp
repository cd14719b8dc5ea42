#pragma once

#include "cli/command.hpp"

namespace parcella::cli {

// One file each.

Command scgp_command();

/// In the order of the help.
inline std::vector<Command> all_commands() {
  return {
      // Finding domains.

      // Using them.

      // Files.
  };
}

}  // namespace parcella::cli
