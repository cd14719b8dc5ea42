#pragma once

#include <string>
#include <vector>

namespace parcella {

/// Whose choices fill the options that are not given: ours, or those of the method's paper.
enum class Variant { adaptive, paper };
inline std::vector<std::string> choices(Variant /*tag*/) {
  return {"adaptive", "paper"};
}

}  // namespace parcella
