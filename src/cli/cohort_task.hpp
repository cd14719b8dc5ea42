#pragma once

#include "cli/method_command.hpp"
#include "io/cohort_folder.hpp"

namespace parcella::cli {

struct CohortSettings : MethodSettings {
  std::string sheet;
  std::string reference;
  std::optional<int> n_domains;
  int draw_size = 200'000;
  std::string scheduler;
  std::optional<int> workers;
  ExtensionOptions extension;
};

/// The command without `run`.
Command cohort_options(CohortSettings& settings);

/// Of the version, and of the settings that decide what is read and how it is prepared.
std::string preparation_fingerprint(CohortSettings settings);

/// Work on one sample. It may run anywhere that sees the same files, and more than once.
struct Task {
  Names arguments;        ///< The cohort's command line, which the worker parses for itself.
  std::string directory;  ///< Where that was typed.
  int threads = 1;
  SheetRow row;
  std::string name;  ///< Of the sample's folders.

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

/// Runs the tasks on `workers` or, without any, one after another.
std::vector<Outcome> run_tasks(const std::vector<Task>& tasks, Workers* workers,
                               const ForeignReaders& readers, const Journal::Stage& stage);

}  // namespace parcella::cli
