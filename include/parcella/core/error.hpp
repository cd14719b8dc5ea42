#pragma once

#include <fmt/format.h>

#include <span>
#include <stdexcept>
#include <string>
#include <utility>

namespace parcella {

/// A fault in the user's files or settings. The message names the cause and the remedy.
class InputError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

/// "a, b, c and 12 more", for messages.
std::string list_names(std::span<const std::string> names, std::size_t most = 8);

}  // namespace parcella
