#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "parcella/analysis/shapes.hpp"

namespace parcella {

using Point = Ring::value_type;

/// One GeoJSON feature. Points and lines give it no polygon.
struct Shape {
  std::optional<std::int64_t> cell_id;
  bool is_from_qupath = false;    ///< Then it is in the pixels of the image.
  std::vector<Polygon> polygons;  ///< Their rings run either way round.
};

/// Calls visit(shape) as the file is read, so that a file of a million cells is never held whole.
void for_each_shape(const std::filesystem::path& file, const std::function<void(Shape&&)>& visit);

/// The centre of the shape's area, or of its corners if it has none. NaN without corners.
Point centroid(const Shape& shape);

/// A number at the top of a small JSON file, if the file and the number are there.
std::optional<double> json_number(const std::filesystem::path& file, const std::string& key);

}  // namespace parcella
