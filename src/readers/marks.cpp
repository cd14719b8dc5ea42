#include "parcella/readers/marks.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "io/text/csv_text.hpp"
#include "io/text/table_file.hpp"
#include "io/text/text_file.hpp"

namespace parcella {
namespace {

using Json = nlohmann::json;

constexpr int kDeepestNesting = 64;

/// Null where there is no such member.
const Json& member(const Json& object, const char* name) {
  static const Json kNothing;
  const auto found = object.find(name);
  return found == object.end() ? kNothing : *found;
}

/// Names and ids are often written as numbers.
std::string to_text(const Json& value) {
  if (value.is_null()) return {};
  return value.is_number_integer() ? value.dump() : value.get<std::string>();
}

const Json::array_t& as_list(const Json& value) {
  return value.get_ref<const Json::array_t&>();
}

Ring to_positions(const Json& positions) {
  Ring ring;
  for (const Json& position : as_list(positions)) {
    ring.push_back({position.at(0).get<double>(), position.at(1).get<double>()});
  }
  return ring;
}

void add_part(std::string_view type, const Json& coordinates, Mark& mark) {
  if (type == "Point") return mark.lines.push_back(to_positions(Json::array({coordinates})));
  if (type == "LineString") return mark.lines.push_back(to_positions(coordinates));
  if (type != "Polygon") fail("'{}' is no kind of geometry; draw points, lines or polygons", type);
  Polygon& polygon = mark.polygons.emplace_back();
  for (const Json& positions : as_list(coordinates)) {
    Ring ring = to_positions(positions);
    if (ring.size() > 1 && ring.front() == ring.back()) ring.pop_back();
    (polygon.shell.empty() ? polygon.shell : polygon.holes.emplace_back()) = std::move(ring);
  }
}

void add_geometry(const Json& geometry, Mark& mark) {
  if (geometry.is_null()) return;
  const auto type = geometry.at("type").get<std::string>();
  if (type == "GeometryCollection") {
    for (const Json& part : as_list(geometry.at("geometries"))) add_geometry(part, mark);
  } else if (type.starts_with("Multi")) {
    for (const Json& part : as_list(geometry.at("coordinates")))
      add_part(type.substr(5), part, mark);
  } else {
    add_part(type, geometry.at("coordinates"), mark);
  }
}

/// QuPath lists the parts of a derived class, and shows it as "Tumor: Positive".
std::string class_name(const Json& classification) {
  if (!classification.is_object()) return to_text(classification);
  if (!classification.contains("names")) return to_text(member(classification, "name"));
  return fmt::format("{}", fmt::join(classification.at("names").get<Names>(), ": "));
}

/// QuPath has packed the three channels into "colorRGB" up to version 0.3.
std::string class_color(const Json& classification) {
  if (const Json& packed = member(classification, "colorRGB"); packed.is_number_integer()) {
    return fmt::format("#{:06x}", packed.get<std::int64_t>() & 0xffffff);
  }
  const Json& color = member(classification, "color");
  if (!color.is_array()) return {};
  const auto channel = [&](std::size_t i) { return color.at(i).get<std::int64_t>() & 0xff; };
  return fmt::format("#{:02x}{:02x}{:02x}", channel(0), channel(1), channel(2));
}

void add_feature(const Json& feature, Marks& marks) {
  const Json& properties = member(feature, "properties");
  const Json& classification = member(properties, "classification");
  Mark mark{to_text(member(properties, "sample")), class_name(classification)};
  if (mark.domain.empty()) mark.domain = to_text(member(properties, "domain"));
  if (trim(mark.domain).empty()) {
    fail("shape {} has no class; give it one, or delete it", marks.marks.size() + 1);
  }
  add_geometry(member(feature, "geometry"), mark);
  for (const Json& id : member(properties, "cell_ids")) mark.cell_ids.push_back(to_text(id));
  if (const Json& radius = member(properties, "radius"); !radius.is_null()) {
    mark.radius = radius.get<double>();
  }
  if (mark.radius < 0) fail("a radius is {}; give 0 or more", mark.radius);
  mark.is_in_pixels = (properties.contains("objectType") || properties.contains("object_type")) &&
                      !properties.contains("sample");
  mark.color = class_color(classification);
  mark.file = to_text(member(properties, "file"));
  marks.marks.push_back(std::move(mark));
}

NameMap to_names(const Json& object) {
  NameMap names;
  if (object.is_null()) return names;
  for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
    names[name] = to_text(value);
  }
  return names;
}

Json to_json(const Ring& ring, bool is_closed) {
  Json positions = ring;
  if (is_closed && !ring.empty()) positions.push_back(ring.front());
  return positions;
}

Json geometry_of(const Mark& mark) {
  Json parts = Json::array();
  for (const Ring& line : mark.lines) {
    const bool is_point = line.size() == 1;
    parts.push_back({{"type", is_point ? "Point" : "LineString"},
                     {"coordinates", is_point ? Json(line.front()) : to_json(line, false)}});
  }
  for (const Polygon& polygon : mark.polygons) {
    Json rings = Json::array({to_json(polygon.shell, true)});
    for (const Ring& hole : polygon.holes) rings.push_back(to_json(hole, true));
    parts.push_back({{"type", "Polygon"}, {"coordinates", rings}});
  }
  if (parts.size() < 2) return parts.empty() ? Json() : parts.front();
  return {{"type", "GeometryCollection"}, {"geometries", parts}};
}

/// Rows without a domain mark nothing, so a copy of cells.csv with a few labels left will do.
Marks read_table(const fs::path& path, const ForeignReaders& foreign) {
  const TableFile file(path, foreign);
  const auto sample = file.find_named("sample");
  const auto id = file.find_named("cell_id");
  if (!id && !(file.find_named("x") && file.find_named("y"))) {
    fail("it does not say which cells are marked; give the column cell_id, or x and y");
  }
  Selection selection{{{file.require("domain"), As::text}}};
  if (id) {
    selection.columns.emplace_back(*id, As::text);
  } else {
    for (const char* axis : {"x", "y"})
      selection.columns.emplace_back(file.require(axis), As::number);
  }
  if (sample) selection.columns.emplace_back(*sample, As::text);
  Rows rows = file.read(selection);

  Marks marks;
  std::map<std::pair<std::string, std::string>, std::size_t> place_of;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (is_missing(rows.texts(0)[row])) continue;
    Mark kind{sample ? unguard(rows.texts(selection.columns.size() - 1)[row]) : "",
              unguard(rows.texts(0)[row])};
    kind.file = path.filename();
    const auto [place, is_new] =
        place_of.emplace(std::pair(kind.sample, kind.domain), marks.marks.size());
    if (is_new) marks.marks.push_back(std::move(kind));
    Mark& mark = marks.marks[place->second];
    if (id) {
      mark.cell_ids.push_back(unguard(rows.texts(1)[row]));
    } else if (const double x = rows.numbers(1)[row], y = rows.numbers(2)[row];
               std::isfinite(x + y)) {
      mark.lines.push_back({{x, y}});
    } else {
      fail("row {} has a domain but no position; give its x and y", row + 1);
    }
  }
  if (marks.marks.empty()) fail("no row has a domain; fill in that column");
  return marks;
}

void rescale(Mark& mark, std::optional<double> given) {
  if (!given) return;
  const double scale = *given;
  if (!(scale > 0)) fail("`regions_scale` is {}; give a positive factor", scale);
  const auto rescale_ring = [scale](Ring& ring) {
    for (auto& position : ring) position = {scale * position[0], scale * position[1]};
  };
  std::ranges::for_each(mark.lines, rescale_ring);
  for (Polygon& polygon : mark.polygons) {
    rescale_ring(polygon.shell);
    std::ranges::for_each(polygon.holes, rescale_ring);
  }
  mark.radius *= scale;
  mark.is_in_pixels = false;
}

Marks read_file(const fs::path& file, const ForeignReaders& foreign) {
  if (starts_with_bytes(file, "PAR1")) return read_table(file, foreign);
  TextFile source(file);
  const std::string_view head = source.head(1024).text;
  const std::size_t start = head.find_first_not_of(" \t\r\n");
  if (start == head.npos || (head[start] != '{' && head[start] != '[')) {
    return read_table(file, foreign);
  }
  std::string text;
  source.scan(0, 0, [&](const TextBlock& block) {
    return [&text, part = std::string(block.text)] { text += part; };
  });
  return parse_marks(text);
}

std::vector<fs::path> files_named(const Names& paths) {
  std::vector<fs::path> files;
  for (const std::string& path : paths) {
    if (!fs::exists(path)) {
      throw FileError(path, "there is no such file; check the path",
                      std::errc::no_such_file_or_directory);
    }
    const auto own =
        fs::is_directory(path) ? find_files(path, "*.geojson") : std::vector<fs::path>{path};
    if (own.empty()) throw FileError(path, "it holds no .geojson file; name the file of marks");
    files.append_range(own);
  }
  return files;
}

}  // namespace

Marks parse_marks(std::string_view text, std::optional<double> scale) try {
  const Json all = Json::parse(text, [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > kDeepestNesting) fail("the marks nest more than {} levels deep", kDeepestNesting);
    return true;
  });
  Marks marks{.level = to_text(member(all, "level")),
              .rename = to_names(member(all, "rename")),
              .colors = to_names(member(all, "colors"))};
  if (member(all, "type") == "Feature") {
    add_feature(all, marks);
  } else {
    for (const Json& feature : as_list(all.is_array() ? all : all.at("features"))) {
      add_feature(feature, marks);
    }
  }
  for (Mark& mark : marks.marks) rescale(mark, scale);
  return marks;
} catch (const Json::exception& error) {
  fail("the marks are not GeoJSON features ({:.200}); export them again", error.what());
}

Marks read_marks(const Names& files, std::optional<double> scale, const ForeignReaders& foreign) {
  Marks all;
  for (const fs::path& file : files_named(files)) {
    Marks own = naming_file(file, [&] { return read_file(file, foreign); });
    if (!own.level.empty()) all.level = own.level;
    for (const auto& [old, name] : own.rename) all.rename[old] = name;
    for (const auto& [domain, color] : own.colors) all.colors[domain] = color;
    for (Mark& mark : own.marks) {
      rescale(mark, scale);
      if (mark.sample.empty() && mark.file.empty()) mark.file = file.filename();
      all.marks.push_back(std::move(mark));
    }
  }
  return all;
}

std::string to_geojson(const Marks& marks) {
  Json features = Json::array();
  for (const Mark& mark : marks.marks) {
    Json properties = {{"objectType", "annotation"}, {"classification", {{"name", mark.domain}}}};
    if (!mark.is_in_pixels) properties["sample"] = mark.sample;
    if (!mark.file.empty()) properties["file"] = mark.file;
    if (!mark.color.empty()) {
      const int rgb = std::stoi(mark.color.substr(1), nullptr, 16);
      properties["classification"]["color"] = {rgb >> 16, rgb >> 8 & 255, rgb & 255};
    }
    if (mark.radius > 0) properties["radius"] = mark.radius;
    if (!mark.cell_ids.empty()) properties["cell_ids"] = mark.cell_ids;
    features.push_back(
        {{"type", "Feature"}, {"geometry", geometry_of(mark)}, {"properties", properties}});
  }
  Json all = {{"type", "FeatureCollection"}, {"features", features}};
  if (!marks.level.empty()) all["level"] = marks.level;
  if (!marks.rename.empty()) all["rename"] = marks.rename;
  if (!marks.colors.empty()) all["colors"] = marks.colors;
  return all.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace parcella
