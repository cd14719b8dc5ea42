#pragma once

#include "cohort/inputs.hpp"
#include "cohort/options.hpp"
#include "store/cohort_folder.hpp"

namespace parcella {

/// Work on one sample. It may run anywhere that sees the same files, and more than once.
struct Task {
  Record settings;  ///< The cohort's options, with absolute paths.
  Names arguments;  ///< Its command line, for the sample's run.json.
  int threads = 1;
  SheetRow row;
  std::string name;  ///< Of the sample's folders.
  SharedInput input;

  /// If set, only this many cells are drawn, for the reference.
  std::size_t piece_cells = 0;
  std::size_t preview_cells = 0;
  std::string reference;  ///< Its fingerprint.
  /// A sample with discoveries is written by a second task, which names them and has the
  /// fingerprint of the labels that the first found.
  Names novel_names;
  std::string labels;
};

struct Outcome {
  std::string error;
  /// The error lies with the sample, or it killed its workers; it is no failure to write.
  bool is_bad_sample = false;
  std::size_t cells = 0;
  std::size_t discoveries = 0;
  std::string labels;        ///< Their fingerprint.
  std::string result;        ///< Its fingerprint, once the sample's folder is there.
  bool was_written = false;  ///< In this run.
  Names warnings;
};

/// Throws nothing but Interrupted.
Outcome run_task(const Task& task, const ForeignReaders& readers);

}  // namespace parcella
