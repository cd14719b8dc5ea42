#pragma once

#include <string_view>

namespace parcella {

/// Starts the name of each hidden folder in which an output is written before it appears.
inline constexpr std::string_view kWorkspacePrefix = ".parcella-";

}  // namespace parcella
