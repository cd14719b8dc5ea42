#pragma once

#include "cli/command.hpp"
#include "core/journal_entries.hpp"
#include "parcella/methods/tissue.hpp"
#include "parcella/store/result_folder.hpp"

namespace parcella::cli {

/// What the commands that analyse a result folder are told.
struct StudySettings {
  std::string folder;
  std::string domains;  ///< A column to take instead of the result's domains.
  std::string features;
  ValueKind normalize = ValueKind::automatic;
};

/// The folder and --domains.
std::vector<Option> study_options(StudySettings& settings);
/// --features and --normalize.
std::vector<Option> value_options(StudySettings& settings);

/// A result with the measurements that its domains are described by: the main matrix, even where
/// they were found in an embedding or in cell types. The dataset has no features if there is none.
struct Study : LoadedResult {
  Categorical domains;
  TissueOptions options;  ///< As in the run.
  SpatialGraph spatial;   ///< Over all cells, in input order.

  bool has_values() const { return dataset.values.cols > 0; }
  ValueKind kind() const {
    return has_values() ? options.features.normalize : ValueKind::embedding;
  }
};

/// Without `spatial`.
Study load_study(const StudySettings& settings, const Invocation& invocation);
Study open_study(const StudySettings& settings, const Invocation& invocation);

/// A run's setting, if it has that one.
template <class T>
std::optional<T> setting_of(const RunRecord& run, std::string_view name) {
  return find_entry<T>(run.settings, name);
}

}  // namespace parcella::cli
