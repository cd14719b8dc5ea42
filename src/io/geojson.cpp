#include "io/geojson.hpp"

#include <cmath>
#include <istream>
#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "io/text/gzip_reader.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

using Json = nlohmann::json;

constexpr int kDeepestNesting = 64;

Polygon to_polygon(const Json& rings) {
  Polygon polygon;
  for (const Json& corners : rings) {
    Ring& ring = polygon.shell.empty() ? polygon.shell : polygon.holes.emplace_back();
    ring.reserve(corners.size());
    for (const Json& corner : corners)
      ring.push_back({corner.at(0).get<double>(), corner.at(1).get<double>()});
    if (ring.size() > 1 && ring.front() == ring.back()) ring.pop_back();
  }
  return polygon;
}

bool has_type(const Json& value, const char* type) {
  const auto found = value.find("type");
  return found != value.end() && found->is_string() && found->get_ref<const std::string&>() == type;
}

void add_polygons(const Json& geometry, Shape& shape) {
  if (has_type(geometry, "Polygon")) {
    shape.polygons.push_back(to_polygon(geometry.at("coordinates")));
  } else if (has_type(geometry, "MultiPolygon")) {
    for (const Json& rings : geometry.at("coordinates"))
      shape.polygons.push_back(to_polygon(rings));
  } else if (has_type(geometry, "GeometryCollection")) {
    for (const Json& part : geometry.at("geometries")) add_polygons(part, shape);
  } else if (geometry.is_array()) {
    for (const Json& part : geometry) add_polygons(part, shape);
  }
}

Shape to_shape(const Json& feature) {
  Shape shape;
  add_polygons(feature.at("geometry"), shape);
  const auto properties = feature.find("properties");
  if (properties == feature.end()) return shape;
  shape.is_from_qupath = properties->contains("objectType") ||
                         properties->contains("object_type") || properties->contains("isLocked");
  const auto id = properties->find("cell_id");
  if (id != properties->end() && id->is_number_integer()) shape.cell_id = id->get<std::int64_t>();
  return shape;
}

template <class Work>
auto reading_json(const std::filesystem::path& file, const char* format, const Work& work) {
  return naming_file(file, [&] {
    GzipReader bytes(file);
    std::istream stream(&bytes);
    if (!bytes.is_open() || std::filesystem::is_directory(file))
      fail("it cannot be opened as a file; check the path");
    try {
      return work(stream);
    } catch (const Json::exception& error) {
      fail("it is not valid {} ({:.200}); export it again", format, error.what());
    }
  });
}

}  // namespace

void for_each_shape(const std::filesystem::path& file, const std::function<void(Shape&&)>& visit) {
  const auto take_features = [&](int depth, Json::parse_event_t event, Json& value) {
    if (depth > kDeepestNesting)
      fail("it nests more than {} levels deep; export it again", kDeepestNesting);
    if (event != Json::parse_event_t::object_end || !has_type(value, "Feature")) return true;
    check_interrupt();
    visit(to_shape(value));
    return false;
  };
  reading_json(file, "GeoJSON", [&](std::istream& stream) {
    Shape bare;
    add_polygons(Json::parse(stream, take_features), bare);
    if (!bare.polygons.empty()) visit(std::move(bare));
  });
}

Point centroid(const Shape& shape) {
  Point moment{};
  Point corner_sum{};
  double area = 0;
  double corners = 0;
  for (const Polygon& polygon : shape.polygons) {
    for (std::size_t r = 0; r <= polygon.holes.size(); ++r) {
      const Ring& ring = r == 0 ? polygon.shell : polygon.holes[r - 1];
      double ring_area = 0;
      Point ring_moment{};
      for (std::size_t i = 0; i < ring.size(); ++i) {
        const Point& a = ring[i];
        const Point& b = ring[(i + 1) % ring.size()];
        // Triangles from the first corner, since those from the origin would cancel digits.
        const double triangle =
            (a[0] - ring[0][0]) * (b[1] - ring[0][1]) - (b[0] - ring[0][0]) * (a[1] - ring[0][1]);
        ring_area += triangle;
        for (const int axis : {0, 1}) {
          ring_moment[axis] += triangle * (ring[0][axis] + a[axis] + b[axis]) / 3;
          corner_sum[axis] += a[axis];
        }
        ++corners;
      }
      const double sign = (ring_area < 0) == (r == 0) ? -1 : 1;
      area += sign * ring_area;
      for (const int axis : {0, 1}) moment[axis] += sign * ring_moment[axis];
    }
  }
  if (area > 0) return {moment[0] / area, moment[1] / area};
  return corners > 0 ? Point{corner_sum[0] / corners, corner_sum[1] / corners}
                     : Point{std::nan(""), std::nan("")};
}

std::optional<double> json_number(const std::filesystem::path& file, const std::string& key) {
  if (!std::filesystem::exists(file)) return std::nullopt;
  return reading_json(file, "JSON", [&](std::istream& stream) {
    const Json object = Json::parse(stream);
    const auto found = object.find(key);
    return found != object.end() && found->is_number() ? std::optional(found->get<double>())
                                                       : std::nullopt;
  });
}

}  // namespace parcella
