#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace parcella {

// An enum that users set by name declares `std::vector<std::string> choices(Enum)` beside itself,
// in the order of its values. The command line, Python and the files all use these names.

std::size_t find_choice(const std::vector<std::string>& names, std::string_view text,
                        std::string_view setting);

template <class Enum>
Enum parse_choice(std::string_view text, std::string_view setting) {
  return static_cast<Enum>(find_choice(choices(Enum{}), text, setting));
}

template <class Enum>
std::string name_of(Enum value) {
  return choices(value).at(static_cast<std::size_t>(value));
}

}  // namespace parcella
