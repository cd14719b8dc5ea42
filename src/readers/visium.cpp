#include "readers/visium.hpp"

#include <cmath>
#include <set>

#include "io/geojson.hpp"
#include "readers/cell_table.hpp"
#include "readers/tenx_matrix.hpp"

namespace parcella {
namespace {

constexpr double kSpotPitch = 100;  // µm
constexpr double kDefaultBin = 8;   // µm
constexpr const char* kSegmentations = "cell_segmentations.geojson";
constexpr const char* kPositions = "tissue_positions";

std::string without_separators(const std::string& name) {
  return name.substr(0, name.find_last_not_of("._- ") + 1);
}

/// What precedes Space Ranger's own name: "GSM123_A" of GEO's "GSM123_A_raw_feature_bc_matrix.h5".
std::string prefix_of(const fs::path& file) {
  const std::string name = lower_case(file.filename().string());
  std::size_t end = stem_of(file).size();
  for (const char* own : {"filtered_feature", "raw_feature", "matrix.mtx", ".mtx", "barcodes.tsv",
                          "features.tsv", kPositions, "scalefactors_json", kSegmentations,
                          "tissue_hires_image", "tissue_lowres_image"})
    end = std::min(end, name.rfind(own));
  return without_separators(file.filename().string().substr(0, end));
}

/// What the files of one sample have in common. Some have the name of their folder in theirs.
std::string sample_of(const fs::path& file) {
  constexpr std::string_view kFolder = "spatial";
  std::string prefix = prefix_of(file);
  while (lower_case(prefix).ends_with(kFolder))
    prefix = without_separators(prefix.substr(0, prefix.size() - kFolder.size()));
  return prefix;
}

/// The file of Space Ranger's that belongs to the matrix. It may have the sample's name in front
/// and be gzipped, and so may its folder "spatial".
std::optional<fs::path> find_beside(const fs::path& matrix, const std::string& name) {
  const fs::path folder = matrix.parent_path();
  const std::string sample = sample_of(matrix);
  std::vector<fs::path> places = {folder};
  for (const fs::path& place : find_files(folder, "*spatial"))
    places.insert(places.end(), {place, place / "spatial"});
  std::optional<fs::path> unnamed;
  for (const fs::path& place : places) {
    for (const fs::path& file : find_files(place, "*" + name + "*")) {
      std::string owner = sample_of(file);
      if (owner.empty() && place != folder)
        owner = sample_of(*place.lexically_relative(folder).begin());
      if (owner == sample) return file;
      if (owner.empty() && !unnamed) unnamed = file;
    }
  }
  if (!unnamed) return std::nullopt;
  // All slides have the same barcodes, so another's positions would fit without a sign.
  std::set<std::string> samples;
  for (const char* pattern : {"*_feature_*_matrix*", "*.mtx*"}) {
    for (const fs::path& other : find_files(folder, pattern)) samples.insert(sample_of(other));
  }
  samples.erase("");
  if (samples.size() > 1) {
    fail(
        "{} could belong to any of {}; give each sample a folder of its own, or put its name "
        "before those of its files",
        unnamed->lexically_relative(folder).string(),
        list_names(Names(samples.begin(), samples.end())));
  }
  return unnamed;
}

/// The side of the bins in µm, if the barcode is Visium HD's: "s_008um_00301_00321-1".
std::optional<double> bin_side(const std::string& barcode) {
  if (!matches_any(barcode, {"s_[0-9][0-9][0-9]um_*"})) return std::nullopt;
  return parse_number(barcode.substr(2, 3), '.');
}

std::optional<double> scale_factor(const fs::path& matrix, const std::string& key) {
  const auto file = find_beside(matrix, "scalefactors_json.json");
  return file ? json_number(*file, key) : std::nullopt;
}

/// Pixels from one spot to the next, from the spots' spread in pixels and on the array.
std::optional<double> fit_pitch(const Matrix<double>& pixels, const std::vector<double>& rows,
                                const std::vector<double>& cols, bool is_hexagonal) {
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
  // On the hexagonal array, rows are √3/2 of the pitch apart, and columns half of it.
  const double on_array =
      spread([&](std::size_t i) { return rows[i]; }) * (is_hexagonal ? 0.75 : 1) +
      spread([&](std::size_t i) { return cols[i]; }) * (is_hexagonal ? 0.25 : 1);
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
  const auto bin = rows.size() > 0 ? bin_side(spots.cell_ids[0]) : std::nullopt;
  if (bin) input.format = "visium-hd";
  if (!input.um_per_unit && (bin || input.format == "visium") && rows.size() > 0) {
    if (const auto pitch = fit_pitch(spots.coordinates, rows.numbers(2), rows.numbers(3), !bin)) {
      input.um_per_unit = bin.value_or(kSpotPitch) / *pitch;
      input.notes.push_back(fmt::format("a pixel is {:.4f} µm, as the spots are {} µm apart",
                                        *input.um_per_unit, bin.value_or(kSpotPitch)));
    }
  }
  for (const std::size_t j : {2, 3}) {
    if (input.offer(names[j])) spots.annotations.set(names[j], std::move(rows.numbers(j)));
  }
  return spots;
}

Dataset read_spots(const fs::path& matrix, Input& input) {
  const auto path = find_beside(matrix, kPositions);
  if (!path) {
    fail(
        "it has no coordinates: there is no spatial/tissue_positions.csv (Visium) or cells.csv.gz "
        "(Xenium) beside it; copy the whole output folder, and unpack any archive in it");
  }
  input.set_unit("pixel", scale_factor(matrix, "microns_per_pixel"));
  std::vector<double> in_tissue;
  Dataset spots = read_positions(*path, in_tissue, input);
  Dataset cells = read_tenx_matrix(matrix, input);
  const std::vector<Index> rows = match_ids(cells, spots, *path);
  input.filter_cells(
      cells, [&](std::size_t i) { return rows[i] < 0 || in_tissue[rows[i]] != 0; },
      "not in the tissue (in_tissue is 0)");
  attach_positions(cells, spots, *path, input, std::count(in_tissue.begin(), in_tissue.end(), 0));
  return cells;
}

Dataset read_segmented(const fs::path& matrix, const fs::path& path, Input& input) {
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
  // Space Ranger outlines the cells without counts too.
  attach_positions(cells, outlines, path, input, outlines.size());
  return cells;
}

Source source_of(const fs::path& matrix, const ReadOptions& options) {
  // A matrix such as "counts.h5" names its sample only if the positions have that name too.
  const auto positions = find_beside(matrix, kPositions);
  const bool names_sample = matches_any(matrix.filename().string(), {"*_feature*", "*.mtx*"}) ||
                            (positions && !sample_of(*positions).empty());
  const std::string name =
      name_from_prefix(names_sample ? prefix_of(matrix) : "", matrix.parent_path());
  if (const auto outlines = find_beside(matrix, kSegmentations);
      outlines && !matches(matrix.filename().string(), "*_bc_matrix*")) {
    return tenx_source("visium-hd-segmented", matrix, name,
                       [=](Input& input) { return read_segmented(matrix, *outlines, input); });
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
  // Of each sample's matrices, the first of these.
  Sources sources;
  Names samples;
  for (const char* pattern :
       {options.segmented ? "*filtered_feature_cell_matrix.h5" : "*filtered_feature_bc_matrix.h5",
        "*filtered_feature_*_matrix.h5", "*filtered_feature_*_matrix", "*filtered_feature*.mtx*",
        "*raw_feature_*_matrix.h5", "*raw_feature_*_matrix", "*.h5", "*.mtx*"}) {
    // A matrix of any other name counts where the positions have names too, or it is the only one.
    const bool is_named = matches(pattern, "*feature*");
    if (!is_named && !(sources.empty() ? find_file(folder, {"*tissue_positions*", "*spatial"})
                                       : find_file(folder, {"?*tissue_positions*", "?*spatial"})))
      break;
    for (const fs::path& matrix : find_files(folder, pattern)) {
      const std::string sample = sample_of(matrix);
      if (contains(samples, sample) || contains(samples, "") ||
          (sample.empty() && !samples.empty()))
        continue;
      if (!is_named &&
          (!is_tenx_matrix(matrix) || matches(matrix.filename().string(), "*probe_bc_matrix*")))
        continue;
      samples.push_back(sample);
      sources.push_back(source_of(matrix, options));
    }
  }
  std::sort(sources.begin(), sources.end(),
            [](const Source& a, const Source& b) { return a.path < b.path; });
  return sources;
}

}  // namespace

std::optional<fs::path> find_visium_file(const fs::path& matrix, const std::string& name) {
  return find_beside(matrix, name);
}

Sources find_visium(const fs::path& path, const ReadOptions& options) {
  const std::string name = path.filename().string();
  const fs::path parent = path.parent_path();
  const bool is_part = matches_any(name, {"matrix.mtx*", "barcodes.tsv*", "features.tsv*"});
  if (const fs::path& matrix = is_part ? parent : path; is_tenx_matrix(matrix)) {
    // The positions lie beside a folder of Matrix Market, unless they lie in it.
    const bool is_flat = find_file(matrix, {"*tissue_positions*", "spatial"}).has_value();
    return is_flat ? find_in_folder(matrix, options) : Sources{source_of(matrix, options)};
  }
  if (matches_any(name, {"*tissue_positions*", "*cell_segmentations.geojson*", "?*barcodes.tsv*",
                         "?*features.tsv*"})) {
    Sources sources =
        find_in_folder(parent.filename() == "spatial" ? parent.parent_path() : parent, options);
    if (const std::string sample = sample_of(path); !sample.empty())
      std::erase_if(sources,
                    [&](const Source& source) { return sample_of(source.path) != sample; });
    return sources;
  }
  return fs::is_directory(path) ? find_in_folder(path, options) : Sources();
}

}  // namespace parcella
