#pragma once

#include "cli/command.hpp"
#include "parcella/io/result_folder.hpp"
#include "parcella/methods/tissue.hpp"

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
  for (const auto& [key, value] : run.settings) {
    if (key != name) continue;
    if (const T* found = std::get_if<T>(&value)) return *found;
    const auto* whole = std::get_if<std::int64_t>(&value);
    if constexpr (std::is_same_v<T, double>) {
      if (whole != nullptr) return static_cast<double>(*whole);
    }
  }
  return std::nullopt;
}

/// Those rows and columns to standard output, lined up and rounded for reading.
void print_table(const Table& table, const std::vector<std::string>& columns,
                 std::span<const Index> rows);

}  // namespace parcella::cli
