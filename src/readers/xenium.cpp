#include "io/geojson.hpp"
#include "parcella/analysis/frames.hpp"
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

/// What precedes Xenium's own name for the matrix, as in GEO's "GSM123_matrix.mtx.gz".
std::string xenium_prefix(const fs::path& matrix) {
  const std::string name = lower_case(matrix.filename().string());
  return matrix.filename().string().substr(
      0, std::min(name.rfind("cell_feature_matrix"), name.rfind("matrix.mtx")));
}

/// Matrix Market files with a table of Xenium's cells beside them.
std::vector<fs::path> loose_matrices(const fs::path& folder, const std::string& prefix,
                                     const ReadOptions& options) {
  auto matrices = find_files(folder, prefix + "matrix.mtx*");
  std::erase_if(matrices, [&](const fs::path& matrix) {
    const auto table = find_table(folder, xenium_prefix(matrix) + "cells", options);
    return !table || !TableFile(*table, options.foreign).find({"xcentroid"});
  });
  return matrices;
}

/// Adds the cells' positions on the morphology image, if the run's description gives its pixels.
Source with_pixels(Source source, const fs::path& folder, const std::string& prefix) {
  source.read = [read = source.read, folder, prefix](Input& input) {
    Dataset cells = read(input);
    const auto experiment = find_files(folder, prefix + "experiment.xenium*");
    const auto pixel = experiment.empty() ? std::nullopt : json_number(experiment[0], "pixel_size");
    if (pixel && *pixel > 0 && input.options.coordinates.empty())
      set_pixel_positions(cells, AffineMap::scaling(1 / *pixel));
    return cells;
  };
  return source;
}

}  // namespace

Sources find_xenium(const fs::path& path, const ReadOptions& options) {
  const std::string name = path.filename().string();
  const bool is_matrix = matches_any(name, {"*cell_feature_matrix", "*cell_feature_matrix.h5"});
  const bool is_table =
      matches_any(name, {"*cells.csv", "*cells.csv.gz", "*cells.parquet", "*cells.parquet.gz"});
  const bool is_file = is_matrix || is_table || matches(name, "*.xenium");
  if (!is_file && !fs::is_directory(path)) return {};
  fs::path folder = is_file ? path.parent_path() : path;
  if (!is_file && fs::is_directory(folder / "outs")) folder /= "outs";
  const std::string given =
      is_matrix || is_table ? name.substr(0, lower_case(name).rfind("cell")) : "*";
  auto matrices = find_files(folder, given + "cell_feature_matrix.h5");
  if (matrices.empty()) matrices = find_files(folder, given + "cell_feature_matrix");
  if (matrices.empty()) matrices = loose_matrices(folder, given, options);
  if (is_matrix) matrices = {path};

  Sources sources;
  for (const fs::path& matrix : matrices) {
    const std::string prefix = xenium_prefix(matrix);
    const std::string sample = name_from_prefix(prefix, folder);
    if (options.bin_size) {
      const auto transcripts = find_table(folder, prefix + "transcripts", options);
      if (!transcripts)
        fail(
            "`bin_size` needs transcripts.parquet or transcripts.csv.gz; copy it too, or leave the "
            "option out");
      sources.push_back(with_pixels(transcripts_source(*transcripts, sample), folder, prefix));
      continue;
    }
    const auto table = is_table ? path : find_table(folder, prefix + "cells", options);
    if (!table)
      fail(
          "it has no coordinates: there is no {}cells.csv.gz or cells.parquet; copy the whole "
          "output folder",
          prefix);
    const auto read = [matrix, table](Input& input) { return read_xenium(matrix, *table, input); };
    sources.push_back(with_pixels(tenx_source("xenium", matrix, sample, read), folder, prefix));
  }
  return sources;
}

}  // namespace parcella
