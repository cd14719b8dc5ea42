#pragma once

#include "parcella/core/options.hpp"
#include "parcella/io/foreign.hpp"

namespace parcella {

/// How a front end was called. A C++ program can leave it empty.
struct Invocation {
  Names arguments;  ///< The command line without the program's name, for run.json.
  /// The options that the user named. One that is not at its default counts as given anyway.
  Names given;
  int threads = 0;  ///< As asked for; 0 for all.
  ForeignReaders foreign;
};

template <HasOptions Options>
Record given_settings(const Options& options, const Invocation& call) {
  Record given = changed_settings(options);
  for (const auto& [name, value] : settings_of(options)) {
    if (contains(call.given, name)) given.set(name, value);
  }
  return given;
}

}  // namespace parcella
