#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace parcella {

using Point = std::array<double, 2>;
/// Its outline, and then its holes.
using Polygon = std::vector<std::vector<Point>>;

/// One GeoJSON feature. Points and lines give it no polygon.
struct Shape {
  std::optional<std::int64_t> cell_id;
  std::vector<Polygon> polygons;
};

/// Calls visit(shape) as the file is read, so that a file of a million cells is never held whole.
void for_each_shape(const std::filesystem::path& file, const std::function<void(Shape&&)>& visit);

/// The centre of the shape's area, or of its corners if it has none. NaN without corners.
Point centroid(const Shape& shape);

/// A number at the top of a small JSON file, if the file and the number are there.
std::optional<double> json_number(const std::filesystem::path& file, const std::string& key);

}  // namespace parcella
