#include <map>

#include "readers/cell_table.hpp"

namespace parcella {
namespace {

/// µm per pixel by image, where images.csv gives the width in both.
std::map<std::string, double> pixel_sizes(const fs::path& folder) {
  std::map<std::string, double> sizes;
  if (!fs::exists(folder / "images.csv")) return sizes;
  const TableFile file(folder / "images.csv");
  const auto pixels = file.find({"widthpx"});
  const auto micrometres = file.find({"acquisitionwidthum"});
  if (!pixels || !micrometres) return sizes;
  Rows rows = file.read(
      {{{file.require("image"), As::text}, {*pixels, As::number}, {*micrometres, As::number}}});
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const double size = rows.numbers(2)[row] / rows.numbers(1)[row];
    if (size > 0 && size < 1e6) sizes[stem_of(rows.texts(0)[row])] = size;
  }
  return sizes;
}

Dataset read_image(const fs::path& intensities, const fs::path& regionprops, Input& input) {
  if (!fs::exists(regionprops)) {
    fail("it has no coordinates: {} is missing; run `steinbock measure regionprops`",
         regionprops.string());
  }
  const TableFile shapes(regionprops);
  // centroid-0 is the row.
  const Dataset positions = read_cells(
      shapes,
      {.id = {shapes.require("Object")}, .axes = axes_named(shapes, {"centroid-1", "centroid-0"})},
      input);
  const TableFile values(intensities);
  TableLayout layout{.id = {values.require("Object")}};
  for (std::size_t column = layout.id[0] + 1; column < values.width(); ++column) {
    if (!values.names()[column].empty())
      layout.features.emplace_back(column, values.names()[column]);
  }
  if (!input.options.markers.empty()) select_markers(values, layout, input.options.markers);
  Dataset cells = read_cells(values, layout, input);
  attach_positions(cells, positions, regionprops, input);
  const std::string prefix = stem_of(intensities) + "_";
  for (std::string& id : cells.cell_ids) id.insert(0, prefix);
  cells.kind = ValueKind::intensities;
  mark_non_markers(cells);
  return cells;
}

}  // namespace

Sources find_steinbock(const fs::path& path, const ReadOptions& /*options*/) {
  const auto is_part = [](const fs::path& folder) {
    return folder.filename() == "intensities" || folder.filename() == "regionprops";
  };
  const bool is_one_image = !fs::is_directory(path) && is_part(path.parent_path());
  const bool is_inside =
      is_part(path) || path.filename() == "images.csv" || path.filename() == "panel.csv";
  const fs::path folder = is_one_image ? path.parent_path().parent_path()
                          : is_inside  ? path.parent_path()
                                       : path;
  if (!fs::is_directory(folder / "intensities") || !fs::is_directory(folder / "regionprops"))
    return {};
  const auto sizes = pixel_sizes(folder);
  Sources sources;
  Names empty;
  for (const fs::path& file :
       find_files(folder / "intensities", is_one_image ? path.filename().string() : "*.csv*")) {
    if (!is_one_image && TableFile(file).profile(0).is_empty) {
      empty.push_back(stem_of(file));
      continue;
    }
    const auto size = sizes.find(stem_of(file));
    const auto um_per_unit = size == sizes.end() ? std::nullopt : std::optional(size->second);
    sources.push_back({"steinbock", file, stem_of(file), [=](Input& input) {
                         input.set_unit("pixel", um_per_unit);
                         return read_image(file, folder / "regionprops" / file.filename(), input);
                       }});
  }
  if (!sources.empty() && !empty.empty())
    sources[0].omissions.push_back({"images", empty.size(), "no cells", empty});
  return sources;
}

}  // namespace parcella
