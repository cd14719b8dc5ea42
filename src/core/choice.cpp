#include "parcella/core/choice.hpp"

#include <algorithm>

#include "parcella/core/error.hpp"

namespace parcella {

std::size_t find_choice(const std::vector<std::string>& names, std::string_view text,
                        std::string_view setting) {
  const auto found = std::find(names.begin(), names.end(), text);
  if (found == names.end()) {
    fail("{} cannot be '{}'; choose one of {}", setting, text, list_names(names, names.size()));
  }
  return found - names.begin();
}

}  // namespace parcella
