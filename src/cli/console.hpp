#pragma once

#include <string>

#include "parcella/core/journal.hpp"

namespace parcella::cli {

/// Shows a run on standard error: bars on a terminal, plain lines otherwise.
Journal::Listener console_listener(bool quiet);

/// The text without control characters, which a name from a file could use to steer the terminal.
std::string printable(std::string text);

}  // namespace parcella::cli
