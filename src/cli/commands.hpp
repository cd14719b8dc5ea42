#pragma once

#include "cli/command.hpp"

namespace parcella::cli {

// One file each.

Command partition_command();
Command scgp_command();
Command sgae_command();
Command reference_command();
Command extend_command();
Command cohort_command();

Command describe_command();
Command compare_command();
Command evaluate_command();
Command report_command();

Command simulate_command();
Command demo_command();
Command inspect_command();
Command convert_command();

/// In the order of the help.
inline std::vector<Command> all_commands() {
  return {
      // Finding domains.
      partition_command(),
      scgp_command(),
      sgae_command(),
      reference_command(),
      extend_command(),
      cohort_command(),

      // Using them.
      describe_command(),
      compare_command(),
      evaluate_command(),
      report_command(),

      // Files.
      inspect_command(),
      convert_command(),
      simulate_command(),
      demo_command(),
  };
}

}  // namespace parcella::cli
