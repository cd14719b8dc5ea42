#include <cmath>

#include "io/geojson.hpp"
#include "readers/cell_table.hpp"
#include "readers/tenx_matrix.hpp"

namespace parcella {
namespace {

constexpr double kSpotPitch = 100;  // µm
constexpr double kDefaultBin = 8;   // µm
constexpr const char* kSegmentations = "cell_segmentations.geojson";

/// What precedes Space Ranger's own name, as in GEO's "GSM123_filtered_feature_bc_matrix.h5".
std::string prefix_of(const fs::path& matrix) {
  const std::string name = matrix.filename().string();
  const std::size_t own = std::min(name.find("filtered_feature"), name.find("raw_feature"));
  return name.substr(0, own == std::string::npos ? 0 : own);
}

std::optional<fs::path> find_beside(const fs::path& matrix, const std::string& name) {
  const fs::path folder = matrix.parent_path();
  const std::string prefixed = prefix_of(matrix) + name;
  for (const auto& found : {find_file(folder, {prefixed.c_str()}),
                            find_file(folder / (prefix_of(matrix) + "spatial"), {name.c_str()}),
                            find_file(folder / "spatial", {prefixed.c_str(), name.c_str()})}) {
    if (found) return found;
  }
  return std::nullopt;
}

std::optional<double> scale_factor(const fs::path& matrix, const std::string& key) {
  const auto file = find_beside(matrix, "scalefactors_json.json");
  return file ? json_number(*file, key) : std::nullopt;
}

/// Pixels per 100 µm, from the spread of the spots in pixels and on the hexagonal array.
std::optional<double> fit_pitch(const Matrix<double>& pixels, const std::vector<double>& rows,
                                const std::vector<double>& cols) {
  const auto spread = [&](const auto& value) {
    double sum = 0;
    double squares = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double offset = value(i) - value(0);
      sum += offset;
      squares += offset * offset;
    }
    return squares - sum * sum / static_cast<double>(rows.size());
  };
  const double on_array = spread([&](std::size_t i) { return rows[i] * std::sqrt(3.0) / 2; }) +
                          spread([&](std::size_t i) { return cols[i] / 2; });
  const double in_pixels = spread([&](std::size_t i) { return pixels(i, 0); }) +
                           spread([&](std::size_t i) { return pixels(i, 1); });
  return on_array > 0 && in_pixels > 0 ? std::optional(std::sqrt(in_pixels / on_array))
                                       : std::nullopt;
}

Dataset read_positions(const fs::path& path, std::vector<double>& in_tissue, Input& input) {
  const TableFile file(path, input.options.foreign, Header::unless_numbers);
  const Names names = {"barcode",   "in_tissue",          "array_row",
                       "array_col", "pxl_row_in_fullres", "pxl_col_in_fullres"};
  if (file.width() < names.size()) {
    throw FileError(path, fmt::format("it has {} columns; give Space Ranger's six: {}",
                                      file.width(), list_names(names)));
  }
  Selection selection;
  for (std::size_t j = 0; j < names.size(); ++j) {
    selection.columns.emplace_back(file.find({"intissue"}) ? file.require(names[j]) : j,
                                   j == 0 ? As::text : As::number);
  }
  Rows rows = file.read(selection);
  Dataset spots{.cell_ids = std::move(rows.texts(0)),
                .coordinates = Matrix<double>(rows.size(), 2)};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    spots.coordinates(i, 0) = rows.numbers(5)[i];
    spots.coordinates(i, 1) = rows.numbers(4)[i];
  }
  in_tissue = std::move(rows.numbers(1));
  if (!input.um_per_unit && input.format == "visium" && rows.size() > 0) {
    if (const auto pitch = fit_pitch(spots.coordinates, rows.numbers(2), rows.numbers(3))) {
      input.um_per_unit = kSpotPitch / *pitch;
      input.notes.push_back(
          fmt::format("a pixel is {:.4f} µm, as the spots are 100 µm apart", *input.um_per_unit));
    }
  }
  for (const std::size_t j : {2, 3}) {
    if (input.offer(names[j])) spots.annotations.set(names[j], std::move(rows.numbers(j)));
  }
  return spots;
}

Dataset read_spots(const fs::path& matrix, Input& input) {
  const auto path = find_beside(matrix, "tissue_positions*");
  if (!path) {
    fail(
        "it has no coordinates: there is no spatial/tissue_positions.csv (Visium) or cells.csv.gz "
        "(Xenium) beside it; copy the whole output folder");
  }
  input.set_unit("pixel", scale_factor(matrix, "microns_per_pixel"));
  std::vector<double> in_tissue;
  Dataset spots = read_positions(*path, in_tissue, input);
  Dataset cells = read_tenx_matrix(matrix, input);
  const std::vector<Index> rows = match_ids(cells, spots, *path);
  input.filter_cells(
      cells, [&](std::size_t i) { return rows[i] < 0 || in_tissue[rows[i]] != 0; },
      "not in the tissue (in_tissue is 0)");
  attach_positions(cells, spots, *path, input);
  return cells;
}

Dataset read_segmented(const fs::path& matrix, Input& input) {
  const fs::path path = matrix.parent_path() / kSegmentations;
  input.set_unit("pixel", scale_factor(matrix, "microns_per_pixel"));
  Dataset outlines;
  std::vector<double> centres;
  for_each_shape(path, [&](Shape&& shape) {
    if (!shape.cell_id) fail("a shape has no cell_id; give Space Ranger's own file");
    outlines.cell_ids.push_back(fmt::format("cellid_{:09}-1", *shape.cell_id));
    for (const double coordinate : centroid(shape)) centres.push_back(coordinate);
  });
  outlines.coordinates = {outlines.cell_ids.size(), 2, std::move(centres)};
  Dataset cells = read_tenx_matrix(matrix, input);
  attach_positions(cells, outlines, path, input);
  return cells;
}

Source source_of(const fs::path& matrix, const ReadOptions& options) {
  const std::string name = name_from_prefix(prefix_of(matrix), matrix.parent_path());
  if (fs::exists(matrix.parent_path() / kSegmentations)) {
    return tenx_source("visium-hd-segmented", matrix, name,
                       [matrix](Input& input) { return read_segmented(matrix, input); });
  }
  const auto bin = scale_factor(matrix, "bin_size_um");
  if (bin && options.bin_size && *bin != *options.bin_size) {
    fail("it holds bins of {} µm, and `bin_size` is {}; give the folder 'outs' instead", *bin,
         *options.bin_size);
  }
  const bool is_hd = bin || matches(matrix.parent_path().filename().string(), "square_*um");
  return tenx_source(is_hd ? "visium-hd" : "visium", matrix, name, [matrix, bin](Input& input) {
    if (bin)
      input.notes.push_back(fmt::format("bins of {} µm (see `bin_size` and `segmented`)", *bin));
    return read_spots(matrix, input);
  });
}

fs::path choose_bins(const fs::path& binned, const ReadOptions& options) {
  const auto folders = find_files(binned, "square_*um");
  fs::path wanted = binned / fmt::format("square_{:03}um", options.bin_size.value_or(kDefaultBin));
  if (fs::exists(wanted)) return wanted;
  if (folders.size() == 1 && !options.bin_size) return folders[0];
  Names names;
  for (const fs::path& folder : folders) names.push_back(folder.filename().string());
  fail("there is no {}; choose with `bin_size` from: {}", wanted.filename().string(),
       list_names(names));
}

Sources find_in_folder(fs::path folder, const ReadOptions& options) {
  if (fs::is_directory(folder / "outs")) folder /= "outs";
  const bool has_bins = fs::is_directory(folder / "binned_outputs");
  if (fs::is_directory(folder / "segmented_outputs") && (options.segmented || !has_bins)) {
    folder /= "segmented_outputs";
  } else if (has_bins && options.segmented) {
    fail("it has no segmented_outputs; leave out `segmented`, or run Space Ranger 4 with an image");
  } else if (has_bins || folder.filename() == "binned_outputs") {
    folder = choose_bins(has_bins ? folder / "binned_outputs" : folder, options);
  }
  for (const char* pattern : {"*filtered_feature_*_matrix.h5", "*filtered_feature_*_matrix",
                              "*raw_feature_*_matrix.h5", "*raw_feature_*_matrix"}) {
    Sources sources;
    for (const fs::path& matrix : find_files(folder, pattern))
      sources.push_back(source_of(matrix, options));
    if (!sources.empty()) return sources;
  }
  return {};
}

}  // namespace

Sources find_visium(const fs::path& path, const ReadOptions& options) {
  const std::string name = path.filename().string();
  const fs::path parent = path.parent_path();
  if (matches_any(name, {"matrix.mtx*", "barcodes.tsv*", "features.tsv*"}) &&
      is_tenx_matrix(parent)) {
    return {source_of(parent, options)};
  }
  if (is_tenx_matrix(path)) return {source_of(path, options)};
  if (matches_any(name, {"tissue_positions*", kSegmentations})) {
    return find_in_folder(parent.filename() == "spatial" ? parent.parent_path() : parent, options);
  }
  return fs::is_directory(path) ? find_in_folder(path, options) : Sources();
}

}  // namespace parcella
