#pragma once

#include <optional>
#include <string_view>

#include "parcella/core/journal.hpp"

namespace parcella {

/// The choice or setting of that name, if there is one of that type. A whole number is a double
/// too.
template <class T>
std::optional<T> find_entry(const std::vector<std::pair<std::string, Journal::Value>>& entries,
                            std::string_view name) {
  for (const auto& [key, value] : entries) {
    if (key != name) continue;
    if (const T* found = std::get_if<T>(&value)) return *found;
    if constexpr (std::is_same_v<T, double>) {
      if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
    }
  }
  return std::nullopt;
}

}  // namespace parcella
