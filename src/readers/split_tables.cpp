// Formats with one table of values and one of positions: MERSCOPE, CosMx and Slide-seq.

#include <cmath>

#include "io/buffer.hpp"
#include "io/entries.hpp"
#include "parcella/analysis/frames.hpp"
#include "parcella/core/statistics.hpp"
#include "readers/cell_table.hpp"

namespace parcella {
namespace {

struct SplitFormat {
  const char* format;
  const char* values;     ///< The end of one file's name, without its extension.
  const char* positions;  ///< The end of the other's.
  Dataset (*read)(const TableFile& values, const TableFile& positions, Input& input);
};

/// Every other numeric column is a feature, or else a control.
void add_features(const TableFile& file, TableLayout& layout, Input& input) {
  Names dropped;
  bool is_whole = true;
  for (std::size_t column = 0; column < file.width(); ++column) {
    const std::string& name = file.names()[column];
    if (std::find(layout.id.begin(), layout.id.end(), column) != layout.id.end()) continue;
    if (name.empty() || (column == 0 && name == "X") ||
        matches_any(file.key(column), {"cell", "cellid", "slideid"})) {
      layout.skipped.push_back(column);
    } else if (is_control(name)) {
      layout.skipped.push_back(column);
      dropped.push_back(name);
    } else if (file.profile(column).is_numeric || file.profile(column).is_empty) {
      layout.features.emplace_back(column, name);
      is_whole &= file.profile(column).is_whole;
    }
  }
  layout.sparse = is_whole;
  input.omit("features", std::move(dropped), "controls");
  if (!input.options.markers.empty()) select_markers(file, layout, input.options.markers);
}

/// The first column, unless R has put its row numbers before it.
std::size_t first_id(const TableFile& file) {
  if (const auto named =
          file.find({"entityid", "cell", "cellid", "barcodes", "barcode", "row", "gene"}))
    return *named;
  const bool has_row_numbers =
      file.width() > 1 && file.key(0).empty() && (file.key(1).empty() || file.names()[1] == "X");
  return has_row_numbers ? 1 : 0;
}

Dataset read_positions(const TableFile& file, std::vector<std::size_t> id, const Names& axes,
                       Input& input) {
  TableLayout layout{
      .id = std::move(id),
      .axes =
          axes_named(file, input.options.coordinates.empty() ? axes : input.options.coordinates)};
  apply_selectors(file, layout, input, false);
  return read_cells(file, layout, input);
}

/// MERSCOPE's matrix from µm to the pixels of its mosaic images.
std::optional<AffineMap> mosaic_transform(const fs::path& values) {
  const std::string name = values.filename().string();
  const std::string wanted = name.substr(0, lower_case(name).rfind("cell_by_gene")) +
                             "micron_to_mosaic_pixel_transform.csv*";
  auto files = find_files(values.parent_path(), wanted);
  if (files.empty())
    files = find_files(values.parent_path() / "images", "micron_to_mosaic_pixel_transform.csv*");
  if (files.empty()) return std::nullopt;
  const TableFile file(files[0], {}, Header::absent);
  if (file.width() != 3) return std::nullopt;
  Rows rows = file.read({{{0, As::number}, {1, As::number}, {2, As::number}}});
  if (rows.size() != 3) return std::nullopt;
  AffineMap map;
  for (const int axis : {0, 1})
    map.rows[axis] = {rows.numbers(0)[axis], rows.numbers(1)[axis], rows.numbers(2)[axis]};
  return map;
}

Dataset read_merscope(const TableFile& values, const TableFile& positions, Input& input) {
  input.set_unit("um", 1);
  const Dataset places =
      read_positions(positions, {first_id(positions)}, {"center_x", "center_y"}, input);
  TableLayout layout{.id = {first_id(values)}};
  add_features(values, layout, input);
  Dataset cells = read_cells(values, layout, input);
  attach_positions(cells, places, positions.path(), input);
  mark_non_markers(cells);
  if (const auto to_pixels = mosaic_transform(values.path());
      to_pixels && input.options.coordinates.empty())
    set_pixel_positions(cells, *to_pixels);
  return cells;
}

/// The cell and then its field of view, as Seurat, squidpy and spatialdata-io join them.
std::vector<std::size_t> cosmx_key(const TableFile& file, const ReadOptions& options) {
  // AtoMx adds the text "cell_id" beside the number "cell_ID".
  std::size_t number = file.require("cell_ID");
  for (std::size_t column = 0; column < file.width() && !file.profile(number).is_numeric;
       ++column) {
    if (file.key(column) == "cellid" && file.profile(column).is_numeric) number = column;
  }
  if (options.as_first_release) return {file.require("fov"), number};
  return {number, file.require("fov")};
}

std::optional<double> cosmx_pixel(const TableFile& file) {
  const auto pixels = file.find({"area"});
  const auto micrometres = file.find({"areaum2"});
  if (!pixels || !micrometres) return std::nullopt;
  Rows areas = file.read({{{*pixels, As::number}, {*micrometres, As::number}}});
  std::vector<float> sides;
  for (std::size_t row = 0; row < areas.size(); ++row) {
    const double ratio = areas.numbers(1)[row] / areas.numbers(0)[row];
    if (ratio > 0 && std::isfinite(ratio)) sides.push_back(static_cast<float>(std::sqrt(ratio)));
  }
  return sides.empty() ? std::nullopt
                       : std::optional(std::round(1e5 * median(std::move(sides))) / 1e5);
}

Dataset read_cosmx(const TableFile& values, const TableFile& positions, Input& input) {
  input.set_unit("pixel", cosmx_pixel(positions));
  const Dataset places = read_positions(positions, cosmx_key(positions, input.options),
                                        {"CenterX_global_px", "CenterY_global_px"}, input);
  TableLayout layout{.id = cosmx_key(values, input.options)};
  layout.skipped = layout.id;
  add_features(values, layout, input);
  Dataset cells = read_cells(values, layout, input);
  if (!layout.sparse) cells.kind = ValueKind::intensities;
  input.filter_cells(
      cells,
      [&](std::size_t cell) {
        return !matches(cells.cell_ids[cell], input.options.as_first_release ? "*_0" : "0_*");
      },
      "cell_ID 0 collects the transcripts of no cell");
  attach_positions(cells, places, positions.path(), input);
  mark_non_markers(cells);
  return cells;
}

Dataset read_slide_seq(const TableFile& values, const TableFile& positions, Input& input) {
  input.set_unit("pixel");
  const Dataset places =
      read_positions(positions, {first_id(positions)}, {"xcoord", "ycoord"}, input);
  // Genes are rows, and beads columns.
  const std::size_t gene = first_id(values);
  Selection selection{.columns = {{gene, As::text}}, .sparse = true};
  Dataset beads;
  for (std::size_t column = gene + 1; column < values.width(); ++column) {
    if (values.names()[column].empty() && values.profile(column).is_empty) continue;
    selection.features.push_back(column);
    beads.cell_ids.push_back(values.names()[column]);
  }
  EntryCollector entries;
  values.scan(selection, [&](Rows&& genes) {
    return [&, genes = std::move(genes)]() mutable {
      for (std::size_t row = 0; row < genes.size(); ++row) {
        const auto column = static_cast<Index>(beads.feature_names.size());
        beads.feature_names.push_back(std::move(genes.texts(0)[row]));
        genes.values.for_each_nonzero(
            row, [&](Index bead, float count) { entries.add({bead, column, count}); });
      }
    };
  });
  if (!beads.feature_names.empty()) {
    const std::string& last = beads.feature_names.back();
    refuse_totals(values.path(), last.empty() ? "total" : last);
  }
  beads.values = std::move(entries).finish(beads.cell_ids.size(), beads.feature_names.size());
  attach_positions(beads, places, positions.path(), input);
  return beads;
}

constexpr SplitFormat kFormats[] = {
    {"merscope", "cell_by_gene", "cell_metadata", read_merscope},
    {"cosmx", "exprMat_file", "metadata_file", read_cosmx},
    {"slide-seq", "MappedDGEForR", "BeadLocationsForR", read_slide_seq},
    {"slide-seq", "digital_expression", "bead_locations", read_slide_seq},
};

Sources find_format(const SplitFormat& format, const fs::path& path, const ReadOptions& options) {
  const bool is_folder = fs::is_directory(path);
  const fs::path folder = is_folder ? path : path.parent_path();
  const auto prefix_of = [](const fs::path& file, const char* part) {
    const std::string name = file.filename().string();
    const std::size_t at = lower_case(name).rfind(lower_case(part));
    return at == std::string::npos || !is_table(file) ? std::nullopt
                                                      : std::optional(name.substr(0, at));
  };
  Sources sources;
  Names prefixes;
  const bool is_values = !is_folder && prefix_of(path, format.values);
  for (const fs::path& values :
       is_values ? std::vector{path} : find_files(folder, fmt::format("*{}*", format.values))) {
    const auto prefix = prefix_of(values, format.values);
    if (!prefix || contains(prefixes, *prefix)) continue;
    // The name may go on, as in "cell_by_gene_S1R1.csv".
    const std::string suffix = stem_of(values).substr(
        std::min(stem_of(values).size(), prefix->size() + std::string_view(format.values).size()));
    if (suffix.empty()) prefixes.push_back(*prefix);
    const std::string sample = name_from_prefix(*prefix + suffix, folder);
    auto positions = find_table(folder, *prefix + format.positions + suffix, options);
    if (!positions && prefix->ends_with('.')) {
      positions = find_table(folder, prefix->substr(0, prefix->size() - 1) + "_" + format.positions,
                             options);
    }
    if (!is_folder && !is_values && (!positions || stem_of(*positions) != stem_of(path))) continue;
    if (!positions) {
      fail("it has no coordinates: there is no {}{}{}.csv beside {}; copy it too", *prefix,
           format.positions, suffix, values.filename().string());
    }
    if (const auto transcripts =
            find_table(folder, *prefix + "detected_transcripts" + suffix, options);
        transcripts && options.bin_size) {
      sources.push_back(transcripts_source(*transcripts, sample));
      continue;
    }
    sources.push_back({format.format, values, sample, [format, values, positions](Input& input) {
                         return format.read(TableFile(values, input.options.foreign),
                                            TableFile(*positions, input.options.foreign), input);
                       }});
  }
  return sources;
}

}  // namespace

Sources find_split_tables(const fs::path& path, const ReadOptions& options) {
  for (const SplitFormat& format : kFormats) {
    if (Sources sources = find_format(format, path, options); !sources.empty()) return sources;
  }
  return {};
}

}  // namespace parcella
