#include <cctype>

#include "parcella/readers/coordinate_names.hpp"
#include "readers/cell_table.hpp"

namespace parcella {
namespace {

/// More columns of whole numbers than this are genes.
constexpr std::size_t kWidestPanel = 100;

std::vector<std::vector<std::size_t>> guess_axes(const TableFile& file) {
  std::vector<std::vector<std::size_t>> axes;
  for (const std::size_t column : find_coordinate_columns(file.names())) {
    if (axes.size() < 2 || file.profile(column).is_numeric) axes.push_back({column});
  }
  return axes;
}

bool ends_with_id(const std::string& name) {
  if (name.size() < 3 || !matches(name, "*id")) return false;
  const auto before = static_cast<unsigned char>(name[name.size() - 3]);
  return std::isalnum(before) == 0 || (std::islower(before) != 0 && name[name.size() - 2] == 'I');
}

bool is_key(const TableLayout& layout, std::size_t column) {
  const auto has = [&](const auto& columns) {
    return std::find(columns.begin(), columns.end(), column) != columns.end();
  };
  return has(layout.id) || layout.sample == column ||
         std::any_of(layout.axes.begin(), layout.axes.end(), has);
}

}  // namespace

// The patterns are long or whole, so that they spare genes such as AREG, MAX, BID and ID1.
bool names_no_marker(const std::string& name) {
  const std::string key = fold(name);
  if (matches_any(key, {"*clusterin", "*clusterin[!dgf]*", "*flagell*"})) return false;
  // clang-format off
  const bool is_shape = matches_any(key, {
      "*area*", "*axis*", "*perimeter*", "*eccentric*", "*solidity*", "*extent", "*orientation*",
      "*circularity*", "*roundness*", "*compactness*", "*convex*", "*concav*", "*diameter*",
      "*caliper*", "*feret*", "*volume*", "*size", "*sizes", "*width*", "*height*", "*length*",
      "*radius*", "*aspectratio*", "*elongation*", "*formfactor*", "eulernumber", "bbox*",
      "*boundingbox*", "*sphericity*", "*ellipticity*", "*flatness*", "*asymmetry*", "*anisotropy*",
      "*homogeneity*", "moments*", "inertiatensor*", "texture*", "granularity*", "*voxels*"});
  const bool is_place = matches_any(key, {
      "*centroid*", "[xyz]", "xx", "yy", "zz", "[xyz]m[ia][nx]", "m[ia][nx][xyz]", "*local*px",
      "*global*", "[xyz]local", "[xyz]tile*", "*withintile*", "[xyz][um]m", "[xyz]px", "*position*",
      "pos[xyz]", "sdim[xyz]", "location*", "*coord*", "center[xyz]*", "*distance*", "row", "col",
      "column", "array[rc]o[wl]", "image[rc]o[wl]", "pxl*", "umap*", "tsne*"});
  const bool is_label = matches_any(key, {
      "", "id", "cellid", "objectid", "sampleid", "index*", "cell", "object*", "unnamed*",
      "*number", "*cluster*", "leiden*", "louvain*", "*label*", "*phenotype*", "*celltype*",
      "*annotation*", "class", "classification", "truth", "domain*", "niche*", "neighbo*",
      "confidence", "fov*", "region*", "roi*", "tile*", "batch*", "sample*", "patient*", "donor*",
      "slide*", "image*", "section*", "core", "group", "condition", "stage", "grade", "age", "sex",
      "time", "replicate", "metadata*", "parent*", "children*"});
  const bool is_quality = matches_any(key, {
      "*positiv*", "intissue", "*flag*", "qc*", "*counts", "ncount*", "nfeature*", "ngenes*",
      "transcriptcount", "total", "sum", "pctcounts*", "percentm*", "percentrib*", "doublet*"});
  // clang-format on
  return is_shape || is_place || is_label || is_quality || ends_with_id(name) ||
         matches(name, "is_*");
}

std::vector<ColumnProfile> survey_columns(const TableFile& file,
                                          const std::vector<std::size_t>& columns) {
  std::size_t whole = 0;
  std::size_t fractional = 0;
  for (const std::size_t column : columns) {
    if (file.profile(column).is_numeric) ++(file.profile(column).is_whole ? whole : fractional);
  }
  // A few whole numbers may be a flag or a failed stain, but are in no doubt among counts.
  const bool has_counts = fractional == 0 || (whole > kWidestPanel && whole > fractional);
  std::vector<std::size_t> doubtful;
  std::copy_if(columns.begin(), columns.end(), std::back_inserter(doubtful),
               [&](std::size_t column) {
                 const ColumnProfile& first = file.profile(column);
                 return !first.is_numeric || (first.is_whole && first.has_few_kinds && !has_counts);
               });
  return file.profile_all_rows(doubtful);
}

void select_markers(const TableFile& file, TableLayout& layout, const Names& patterns) {
  // A marker of an instrument's table may be given by its short name too.
  Names names = file.names();
  for (const auto& [column, name] : layout.features) names[column] = name;
  std::vector<bool> is_chosen(file.width());
  for (const std::string& pattern : patterns) {
    bool is_found = false;
    for (std::size_t column = 0; column < file.width(); ++column) {
      if (is_key(layout, column)) continue;
      if (matches(file.names()[column], pattern) || matches(names[column], pattern)) {
        is_chosen[column] = is_found = true;
      }
    }
    if (!is_found) {
      fail("`markers` '{}' matches no column; the columns are: {}", pattern,
           list_names(file.names(), 20));
    }
  }
  layout.features.clear();
  for (std::size_t column = 0; column < file.width(); ++column) {
    if (is_chosen[column]) layout.features.emplace_back(column, names[column]);
  }
}

TableLayout guess_keys(const TableFile& file, const ReadOptions& options) {
  TableLayout layout;
  const Names& given = options.coordinates;
  if (given.empty()) {
    layout.axes = guess_axes(file);
  } else if (file.find_named(given[0])) {
    layout.axes = axes_named(file, given);
  }
  layout.sample =
      options.sample_key.empty() ? file.find({"sample"}) : file.find_named(options.sample_key);
  auto id = file.find({"cellid", "cellidcellid", "objectid", "barcode", "barcodes", "spotid", "id",
                       "entityid", "objectnumber", "object", "indexlevel0"});
  if (!id && matches_any(file.key(0), {"", "cell", "spot", "index", "unnamed0", "label"}) &&
      !file.profile(0).is_empty && !file.profile(0).is_label_like &&
      (file.key(0) != "label" || file.profile(0).is_numeric)) {
    id = 0;
  }
  if (!options.id_column.empty()) id = file.require(options.id_column);
  if (id) layout.id = {*id};
  return layout;
}

void guess_features(const TableFile& file, TableLayout& layout, Input& input) {
  const auto is_named_otherwise = [&](std::size_t column) {
    return names_no_marker(file.names()[column]) || input.asks_for(file.names()[column]);
  };
  std::vector<std::size_t> candidates;
  for (std::size_t column = 0; column < file.width(); ++column) {
    if (!is_key(layout, column) && !is_named_otherwise(column)) candidates.push_back(column);
  }
  const auto profiles = survey_columns(file, candidates);
  std::erase_if(candidates, [&](std::size_t column) { return !profiles[column].is_numeric; });
  const std::size_t whole =
      std::count_if(candidates.begin(), candidates.end(),
                    [&](std::size_t column) { return profiles[column].is_whole; });
  const bool are_measured = 2 * whole <= candidates.size() && whole < candidates.size();
  Names others;
  for (std::size_t column = 0; column < file.width(); ++column) {
    const ColumnProfile& profile = profiles[column];
    // Among measured intensities, a few small whole numbers are a flag or a cluster.
    if (std::binary_search(candidates.begin(), candidates.end(), column) &&
        !(are_measured && profile.is_label_like)) {
      layout.features.emplace_back(column, file.names()[column]);
    } else if (!is_key(layout, column) && (profile.is_numeric || profile.is_empty) &&
               !file.names()[column].empty()) {
      others.push_back(file.names()[column]);
    }
  }
  layout.sparse = whole == candidates.size() && whole > kWidestPanel;
  input.has_guessed_features = input.options.markers.empty();
  if (!others.empty() && input.options.markers.empty()) {
    input.notes.push_back(
        fmt::format("columns kept as annotations, not as features (see `markers`): {}",
                    list_names(others, 20)));
  }
}

void apply_selectors(const TableFile& file, TableLayout& layout, Input& input, bool has_features) {
  const ReadOptions& options = input.options;
  if (!options.id_column.empty()) layout.id = {file.require(options.id_column)};
  if (!options.coordinates.empty() && !layout.axes.empty()) {
    layout.axes = axes_named(file, options.coordinates);
    set_unit_from_name(file.names()[layout.axes[0][0]], input);
  }
  if (!options.sample_key.empty()) layout.sample = file.find_named(options.sample_key);
  if (has_features && !options.markers.empty()) select_markers(file, layout, options.markers);
}

void set_unit_from_name(const std::string& column, Input& input) {
  const std::string key = fold(column);
  if (matches_any(key, {"*[xd]um", "*microns"})) return input.set_unit("um", 1);
  if (matches_any(key, {"*xmm"})) return input.set_unit("mm", 1000);
  input.set_unit(matches_any(key, {"*px", "*pixel*"}) ? "pixel" : "unstated");
}

}  // namespace parcella
