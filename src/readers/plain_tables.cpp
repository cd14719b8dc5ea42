#include <cmath>

#include "readers/imaging_tables.hpp"

namespace parcella {
namespace {

constexpr std::string_view kPositionsPart = "cell_data";
constexpr std::string_view kValuesPart = "expression";

void note_axes(const TableFile& file, const TableLayout& layout, Input& input) {
  Names names;
  for (const auto& axis : layout.axes) names.push_back(file.names()[axis[0]]);
  set_unit_from_name(names[0], input);
  input.notes.push_back(fmt::format("coordinates from the columns {}", list_names(names)));
}

/// A z that is the same everywhere says that the tissue is flat.
void drop_constant_z(Dataset& cells) {
  const Matrix<double>& coordinates = cells.coordinates;
  if (coordinates.cols() != 3) return;
  for (std::size_t cell = 0; cell < coordinates.rows(); ++cell) {
    if (coordinates(cell, 2) != coordinates(0, 2)) return;
  }
  cells.annotations.set(unused_name("z", cells.annotations.names(), "_"),
                        std::vector<double>(coordinates.rows(), coordinates(0, 2)));
  cells.coordinates = Matrix<double>(coordinates.view().slice_cols(0, 2));
}

Dataset read_with_features(const TableFile& file, TableLayout layout, Input& input) {
  guess_features(file, layout, input);
  apply_selectors(file, layout, input);
  return read_cells(file, layout, input);
}

Dataset read_plain_table(const TableFile& file, Input& input) {
  const TableLayout layout = guess_keys(file, input.options);
  if (layout.axes.empty() && !input.options.coordinates.empty())
    axes_named(file, input.options.coordinates);
  if (layout.axes.empty()) fail_without_coordinates(file);
  note_axes(file, layout, input);
  Dataset cells = read_with_features(file, layout, input);
  drop_constant_z(cells);
  settle_features(cells, input);
  return cells;
}

TableLayout keys_for_joining(const TableFile& file, const ReadOptions& options) {
  TableLayout layout = guess_keys(file, options);
  if (layout.id.empty()) {
    throw FileError(file.path(),
                    "it has no column of cell ids by which to join it to the other "
                    "table; name one with `id_column`");
  }
  return layout;
}

Column with_gaps(const Column& column, const std::vector<Index>& rows) {
  if (std::find(rows.begin(), rows.end(), kUnassigned) == rows.end()) {
    return std::visit([&](const auto& all) { return Column(take(all, rows)); }, column);
  }
  if (const auto* numbers = std::get_if<std::vector<double>>(&column)) {
    std::vector<double> taken;
    taken.reserve(rows.size());
    for (const Index row : rows) taken.push_back(row < 0 ? std::nan("") : (*numbers)[row]);
    return taken;
  }
  const Categorical all = to_categorical(column);
  Categorical taken{{}, all.levels};
  for (const Index row : rows) taken.codes.push_back(row < 0 ? kUnassigned : all.codes[row]);
  return taken;
}

void annotate(Dataset& cells, const fs::path& path, Input& input) {
  const TableFile file(path, input.options.foreign);
  const TableLayout keys = guess_keys(file, input.options);
  if (keys.id.empty())
    return input.omit("files", {path.filename().string()}, "no column of cell ids");
  const Dataset extra = read_cells(file, {.id = keys.id, .sample = keys.sample}, input);
  const std::vector<Index> rows = match_ids(cells, extra, path);
  for (const auto& [name, column] : extra.annotations) {
    if (cells.annotations.find(name) == nullptr)
      cells.annotations.set(name, with_gaps(column, rows));
  }
}

Dataset read_pair(const fs::path& values_path, const fs::path& positions_path,
                  const std::vector<fs::path>& extras, Input& input) {
  const TableFile positions(positions_path, input.options.foreign);
  const TableLayout places = keys_for_joining(positions, input.options);
  if (places.axes.empty()) fail_without_coordinates(positions);
  note_axes(positions, places, input);
  const TableFile values(values_path, input.options.foreign);
  TableLayout layout = keys_for_joining(values, input.options);
  layout.axes.clear();
  Dataset cells = read_with_features(values, layout, input);
  attach_positions(cells, read_cells(positions, places, input), positions_path, input);
  for (const fs::path& extra : extras) annotate(cells, extra, input);
  drop_constant_z(cells);
  settle_features(cells, input);
  return cells;
}

Source pair_source(const fs::path& values, const fs::path& positions,
                   const std::vector<fs::path>& extras, std::string name) {
  return {"table-pair", values, std::move(name),
          [=](Input& input) { return read_pair(values, positions, extras, input); }};
}

}  // namespace

Sources find_paired_tables(const fs::path& path, const ReadOptions& /*options*/) {
  const bool is_folder = fs::is_directory(path);
  const fs::path folder = is_folder ? path : path.parent_path();
  Sources sources;
  for (const fs::path& values : find_files(folder, fmt::format("*{}.*", kValuesPart))) {
    const std::string stem = stem_of(values);
    if (!is_table(values) || !lower_case(stem).ends_with(kValuesPart)) continue;
    const std::string prefix = stem.substr(0, stem.size() - kValuesPart.size());
    std::optional<fs::path> positions;
    std::vector<fs::path> extras;
    for (const fs::path& other : find_files(folder, prefix + "*")) {
      if (!is_table(other) || !other.filename().string().starts_with(prefix)) continue;
      const std::string part =
          lower_case(stem_of(other)).substr(std::min(prefix.size(), stem_of(other).size()));
      if (part == kPositionsPart) {
        positions = other;
      } else if (prefix.ends_with('.') && part != kValuesPart &&
                 part.find('.') == std::string::npos) {
        extras.push_back(other);
      }
    }
    const bool is_meant = is_folder || path == values || path == positions ||
                          std::find(extras.begin(), extras.end(), path) != extras.end();
    if (!positions || !is_meant) continue;

    sources.push_back(pair_source(values, *positions, extras, name_from_prefix(prefix, folder)));
  }
  return sources;
}

bool has_coordinates(const fs::path& table, const ReadOptions& options) {
  return naming_file(
      table, [&] { return !guess_keys(TableFile(table, options.foreign), options).axes.empty(); });
}

Sources pair_tables(const fs::path& first, const fs::path& second, const ReadOptions& options) {
  const bool first_has_axes = has_coordinates(first, options);
  if (first_has_axes == has_coordinates(second, options)) return {};
  const fs::path& values = first_has_axes ? second : first;
  return {pair_source(values, first_has_axes ? first : second, {}, stem_of(values))};
}

Sources find_cell_table(const fs::path& path, const ReadOptions& options) {
  if (fs::is_directory(path)) return {};
  const TableFile file(path, options.foreign);
  if (auto gem = gem_source(file)) return {std::move(*gem)};
  if (holds_transcripts(file)) {
    const std::string stem = stem_of(path);
    const std::size_t own = std::min(stem.find("detected_transcripts"), stem.find("transcripts"));
    return {transcripts_source(path, name_from_prefix(stem.substr(0, own), path.parent_path()))};
  }
  if (const std::string format = imaging_format(file); !format.empty()) {
    return {{format, path, stem_of(path),
             [file](Input& input) { return read_imaging_table(file, input); }}};
  }
  return {{"table", path, stem_of(path),
           [file](Input& input) { return read_plain_table(file, input); }}};
}

}  // namespace parcella
