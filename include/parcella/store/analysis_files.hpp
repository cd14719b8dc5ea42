#pragma once

#include <filesystem>
#include <list>
#include <string>

#include "parcella/analysis/compare.hpp"
#include "parcella/analysis/meshes.hpp"
#include "parcella/store/folder_lock.hpp"
#include "parcella/store/staging.hpp"

namespace parcella {

/// Files to add to a result folder, in place of those of their names. None appears before `commit`.
/// It locks the folder, so make it before reading the result.
class AnalysisFiles {
 public:
  /// Files about the `labels` of another column go to a subfolder, so that those at the top always
  /// describe the result's own domains.
  AnalysisFiles(const std::filesystem::path& result, const std::string& labels,
                const Journal& journal);

  const std::filesystem::path& folder() const { return folder_; }

  void add_file(const std::string& file, std::string_view bytes);
  void add_table(const std::string& file, const Table& table);
  /// A table that starts with each cell's sample and id.
  void add_cell_table(const std::string& file, const Dataset& dataset, const Table& columns);
  /// samples.csv, composition.csv, instances.csv and, if there is expression, pseudobulk.csv.
  void add_summaries(const Summaries& summaries);
  void add_comparison(const Comparison& comparison);
  /// outlines/SAMPLE.geojson
  void add_outlines(const Dataset& dataset, const Categorical& domains, const Shapes& shapes,
                    std::optional<double> scale, const Names& colors = {});
  /// cell_groups/SAMPLE.xenium.csv and SAMPLE.loupe.csv
  void add_cell_groups(const Dataset& dataset, const Categorical& domains);
  /// meshes/SAMPLE_DOMAIN.ply, and meshes.csv, which names them.
  void add_meshes(const Meshes& meshes);

  /// Returns the names of the files and folders.
  std::vector<std::string> commit();

 private:
  const std::filesystem::path& stage_folder(const std::string& name);

  FolderLock lock_;
  std::filesystem::path folder_;
  // Newest first, so that the one that made the subfolder is the last to clean up.
  std::list<StagedFile> files_;
  std::list<StagedFolder> folders_;
};

}  // namespace parcella
