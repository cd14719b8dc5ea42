#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>

namespace parcella {

/// A fault in the user's files or settings. The message names the cause and the remedy, and
/// options as `spell_options` describes.
class InputError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// An option was given a value of the wrong type.
class OptionTypeError : public InputError {
 public:
  using InputError::InputError;
};

/// An InputError whose message starts with the file's name.
class FileError : public InputError {
 public:
  /// `cause` is set where the file is missing, in the way or out of reach, not merely ill-formed.
  FileError(const std::filesystem::path& file, std::string_view message, std::errc cause = {});
  std::errc cause() const { return cause_; }

 private:
  std::errc cause_;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

/// "a, b, c and 12 more", for messages.
std::string list_names(std::span<const std::string> names, std::size_t most = 8);

}  // namespace parcella
