#include "parcella/store/shape_formats.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/tidy.hpp"
#include "parcella/analysis/palette.hpp"
#include "parcella/core/error.hpp"

namespace parcella {
namespace {

void append_ring(std::string& text, const Ring& ring, const AffineMap& map) {
  for (std::size_t i = 0; i <= ring.size(); ++i) {
    const auto [x, y] = std::apply(map, ring[i % ring.size()]);
    fmt::format_to(std::back_inserter(text), "{}[{:.10g},{:.10g}]", i == 0 ? '[' : ',', x, y);
  }
  text += ']';
}

void append_geometry(std::string& text, const std::vector<Polygon>& outline, const AffineMap& map) {
  const bool several = outline.size() > 1;
  text +=
      several ? R"({"type":"MultiPolygon","coordinates":[)" : R"({"type":"Polygon","coordinates":)";
  for (const Polygon& polygon : outline) {
    text += &polygon == outline.data() ? "[" : ",[";
    append_ring(text, polygon.shell, map);
    for (const Ring& hole : polygon.holes) append_ring(text += ',', hole, map);
    text += ']';
  }
  text += several ? "]}" : "}";
}

std::string properties(const Shapes& shapes, std::size_t row, const std::string& domain,
                       const std::string& color) {
  const int rgb = std::stoi(color.substr(1), nullptr, 16);
  nlohmann::ordered_json measurements;
  for (const char* name : {"instance", "n_cells"}) {
    measurements[name] = std::get<std::vector<Count>>(shapes.measures.at(name))[row];
  }
  for (const char* name : {"area", "perimeter", "elongation", "thickness"}) {
    const double value = std::get<std::vector<double>>(shapes.measures.at(name))[row];
    if (std::isfinite(value)) measurements[name] = value;
  }
  const nlohmann::ordered_json all = {
      {"objectType", "annotation"},
      {"name", fmt::format("instance {}", row + 1)},
      {"classification", {{"name", domain}, {"color", {rgb >> 16, rgb >> 8 & 255, rgb & 255}}}},
      {"measurements", measurements}};
  return all.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

template <class T>
void append_bytes(std::string& bytes, std::span<const T> values) {
  static_assert(std::endian::native == std::endian::little);
  bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

}  // namespace

std::string to_geojson(const Shapes& shapes, const std::vector<std::string>& domains, Index sample,
                       std::optional<double> scale, std::vector<std::string> colors) {
  if (scale && !(*scale > 0 && std::isfinite(*scale)))
    fail("the outlines' scale is {}; give a positive factor", *scale);
  const AffineMap map = scale ? AffineMap::scaling(*scale) : shapes.to_pixels.at(sample);
  if (colors.size() != domains.size()) colors = domain_colors(domains);
  const auto& all = shapes.instances;
  std::string text;
  for (auto instance = std::partition_point(
           all.begin(), all.end(), [&](const Instance& other) { return other.sample < sample; });
       instance != all.end() && instance->sample == sample; ++instance) {
    if (instance->outline.empty()) continue;
    text += text.empty() ? R"({"type":"FeatureCollection","features":[)" : ",";
    text += fmt::format("\n{{\"type\":\"Feature\",\"properties\":{},\"geometry\":",
                        properties(shapes, instance - all.begin(), domains[instance->domain],
                                   colors[instance->domain]));
    append_geometry(text, instance->outline, map);
    text += '}';
  }
  if (!text.empty()) text += "\n]}\n";
  return text;
}

std::string to_ply(const Mesh& mesh) {
  std::string bytes = fmt::format(
      "ply\nformat binary_little_endian 1.0\n"
      "element vertex {}\nproperty float x\nproperty float y\nproperty float z\n"
      "element face {}\nproperty list uchar int vertex_indices\nend_header\n",
      mesh.vertices.rows(), mesh.faces.rows());
  const Matrix<float> vertices(mesh.vertices.view());
  append_bytes(bytes, vertices.flat());
  for (std::size_t face = 0; face < mesh.faces.rows(); ++face) {
    append_bytes(bytes += '\3', mesh.faces.row(face));
  }
  return bytes;
}

}  // namespace parcella
