#pragma once

#include <string>

#include "parcella/core/journal.hpp"
#include "parcella/core/options.hpp"

namespace parcella::cli {

/// Shows a run on standard error: bars on a terminal, plain lines otherwise.
Journal::Listener console_listener(bool quiet, const OptionTable& options);

/// The text without control characters, which a name from a file could use to steer the terminal.
std::string printable(std::string text);

}  // namespace parcella::cli
