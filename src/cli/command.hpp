#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cli/run.hpp"
#include "parcella/core/choice.hpp"
#include "parcella/core/journal.hpp"

namespace parcella::cli {

/// A setting that takes one of an enum's names.
struct Choice {
  std::vector<std::string> names;
  std::function<std::string()> get;
  std::function<void(const std::string&)> set;
};

template <class Enum>
Choice choice(Enum& value) {
  return {choices(value), [&value] { return name_of(value); },
          [&value](const std::string& name) { value = parse_choice<Enum>(name, "the option"); }};
}

enum class Need { optional, required };

/// Commands describe their options as data, so that only run.cpp has to compile the parser.
struct Option {
  /// "-o,--output"; a name without dashes is positional. A flag named "!--no-x" clears its bool.
  std::string names;
  /// Holds the default until parsing. A list that is not positional is split at commas.
  std::variant<bool*, int*, std::uint64_t*, double*, std::string*, std::optional<int>*,
               std::optional<double>*, std::vector<int>*, std::vector<std::string>*, Choice>
      target;
  std::string help;
  Need need = Need::optional;
  std::string group = "Options";
};

/// What a running command is given.
struct Invocation {
  Journal& journal;
  const Host& host;
  const std::vector<std::string>& arguments;  ///< As typed, without the program's name.
  /// Every option of the command under its long name, defaults included.
  std::vector<std::pair<std::string, Journal::Value>> settings;
};

/// `run` must keep alive what the options point to. Every command also gets --threads and --quiet.
struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::function<void(const Invocation&)> run;

  void add(const std::vector<Option>& more, const std::string& group = "Options") {
    for (Option option : more) {
      option.group = group;
      options.push_back(std::move(option));
    }
  }
};

/// The options' present values under their long names.
std::vector<std::pair<std::string, Journal::Value>> settings_of(const std::vector<Option>& options);

/// Sets the command's options from a command line that starts with its name, and returns them all.
/// Throws InputError where the program would print its usage.
std::vector<std::pair<std::string, Journal::Value>> parse_command(
    Command command, const std::vector<std::string>& arguments);

}  // namespace parcella::cli
