#include "readers/cell_table.hpp"
#include "readers/tenx_matrix.hpp"

namespace parcella {
namespace {

Dataset read_xenium(const fs::path& matrix, const fs::path& table, Input& input) {
  input.set_unit("um", 1);
  const TableFile file(table, input.options.foreign);
  TableLayout layout{.id = {file.require("cell_id")},
                     .axes = axes_named(file, {"x_centroid", "y_centroid"})};
  apply_selectors(file, layout, input, false);
  const Dataset positions = read_cells(file, layout, input);
  Dataset cells = read_tenx_matrix(matrix, input);
  attach_positions(cells, positions, table, input);
  return cells;
}

}  // namespace

Sources find_xenium(const fs::path& path, const ReadOptions& options) {
  const std::string name = path.filename().string();
  const bool is_matrix = matches_any(name, {"*cell_feature_matrix", "*cell_feature_matrix.h5"});
  const bool is_table = matches_any(name, {"*cells.csv", "*cells.csv.gz", "*cells.parquet"});
  const bool is_file = is_matrix || is_table || matches(name, "*.xenium");
  if (!is_file && !fs::is_directory(path)) return {};
  fs::path folder = is_file ? path.parent_path() : path;
  if (!is_file && fs::is_directory(folder / "outs")) folder /= "outs";
  const std::string given =
      is_matrix || is_table ? name.substr(0, lower_case(name).rfind("cell")) : "*";
  auto matrices = find_files(folder, given + "cell_feature_matrix.h5");
  if (matrices.empty()) matrices = find_files(folder, given + "cell_feature_matrix");
  if (is_matrix) matrices = {path};

  Sources sources;
  for (const fs::path& matrix : matrices) {
    const std::string file = matrix.filename().string();
    const std::string prefix = file.substr(0, lower_case(file).rfind("cell"));
    const std::string sample = name_from_prefix(prefix, folder);
    if (options.bin_size) {
      const auto transcripts = find_table(folder, prefix + "transcripts", options);
      if (!transcripts)
        fail(
            "`bin_size` needs transcripts.parquet or transcripts.csv.gz; copy it too, or leave the "
            "option out");
      sources.push_back(transcripts_source(*transcripts, sample));
      continue;
    }
    const auto table = is_table ? path : find_table(folder, prefix + "cells", options);
    if (!table)
      fail(
          "it has no coordinates: there is no {}cells.csv.gz or cells.parquet; copy the whole "
          "output folder",
          prefix);
    sources.push_back(tenx_source("xenium", matrix, sample, [matrix, table](Input& input) {
      return read_xenium(matrix, *table, input);
    }));
  }
  return sources;
}

}  // namespace parcella
