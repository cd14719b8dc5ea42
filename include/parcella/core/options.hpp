#pragma once

#include <filesystem>
#include <functional>
#include <limits>

#include "parcella/core/choice.hpp"
#include "parcella/core/record.hpp"

// Each struct of options has one table, `OptionTable options_of(Struct&)`. The command line's
// parser, Python's keywords and docstrings, run.json, `uns`, a cohort's tasks and fingerprints, and
// the check of ranges all walk that table.
namespace parcella {

/// An enum that users set by name.
struct Choice {
  template <class Enum>
    requires std::is_enum_v<Enum>
  Choice(Enum* value)
      : names(choices(*value)),
        get([value] { return static_cast<std::size_t>(*value); }),
        set([value](std::size_t position) { *value = static_cast<Enum>(position); }) {}

  Names names;
  std::function<std::size_t()> get;
  std::function<void(std::size_t)> set;
};

/// Of a number, or of each in a list.
struct Range {
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  bool excludes_least = false;
};
inline constexpr Range kPositive{.least = 0, .excludes_least = true};

/// Whether later work on a result takes the option from its run, unless it is given.
enum class Inherit {
  never,
  always,
  with_values,  ///< If it uses the matrix that the run used.
};

struct OptionTraits {
  Range range;
  const char* python = nullptr;  ///< The keyword, where that is not the option's name.
  char letter = 0;               ///< The short flag.
  Inherit inherit = Inherit::never;
  bool is_path = false;
  bool is_required = false;
  bool is_positional = false;
  Names among;  ///< What a list of texts may hold, if not anything.
};

struct Option {
  /// Its identity, in snake_case: the key in run.json, and with dashes the flag. A switch that is
  /// on by default has the flag "--no-NAME".
  const char* name;
  std::variant<bool*, int*, std::uint64_t*, double*, std::string*, std::optional<int>*,
               std::optional<double>*, std::vector<int>*, Names*, Choice>
      target;
  const char* help;
  OptionTraits traits;
  const char* group = "Options";  ///< The heading in the command's help.

  const char* keyword() const { return traits.python != nullptr ? traits.python : name; }
  /// Nothing for an optional number that is not set.
  std::optional<Value> get() const;
  /// Throws InputError for a value of another type, or a name that a Choice lacks.
  void set(const Value& value) const;
};

/// It points into a struct, and must not outlive it.
using OptionTable = std::vector<Option>;

OptionTable operator+(OptionTable table, const OptionTable& more);
OptionTable in_group(const char* group, OptionTable table);
/// Those options, in that order.
OptionTable select(const OptionTable& table, const Names& names);
const Option* find_option(const OptionTable& table, std::string_view name);

Record settings_of(const OptionTable& table);
/// The files and folders that the options name.
std::vector<std::filesystem::path> paths_in(const OptionTable& table);
/// So that they hold in another process, or in a later run.
void make_paths_absolute(const OptionTable& table);
/// Sets the options that `settings` has, and ignores its other entries.
void configure(const OptionTable& table, const Record& settings);
/// Throws InputError, naming the first option that is out of range.
void check_ranges(const OptionTable& table);

/// The library's messages name an option as `name` or `name=value`, in backticks. This replaces
/// those that are in `table` by spell(option, value), which is how a front end's user writes them.
using Spell = std::function<std::string(const Option& option, std::string_view value)>;
std::string spell_options(std::string_view message, const OptionTable& table, const Spell& spell);

template <class Options>
concept HasOptions = requires(Options options) { options_of(options); };

template <HasOptions Options>
Record settings_of(Options options) {
  return settings_of(options_of(options));
}

/// Those that are not at their default.
template <HasOptions Options>
Record changed_settings(const Options& options) {
  Record settings = settings_of(options);
  for (const auto& [name, usual] : settings_of(Options())) {
    if (const Value* value = settings.find(name); value && *value == usual) settings.erase(name);
  }
  return settings;
}

template <HasOptions Options>
void check_ranges(Options options) {
  check_ranges(options_of(options));
}

template <HasOptions Options>
Options options_from(const Record& settings) {
  Options options;
  configure(options_of(options), settings);
  return options;
}

}  // namespace parcella
