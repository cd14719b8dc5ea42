#include <cmath>

#include "io/files.hpp"
#include "io/geojson.hpp"
#include "parcella/analysis/frames.hpp"
#include "parcella/core/parallel.hpp"
#include "readers/reader.hpp"

namespace parcella {
namespace {

using Edge = std::array<Point, 2>;

/// Marks the cells inside the polygon. `by_height` lists the cells by rising y, so that each edge
/// meets only the cells level with it.
void mark_inside(const Polygon& polygon, double scale, const Matrix<double>& cells,
                 const std::vector<Index>& by_height, std::vector<char>& crossings,
                 std::vector<char>& is_inside) {
  auto lowest = by_height.end();
  auto highest = by_height.begin();
  const auto first_above = [&](double y) {
    return std::partition_point(by_height.begin(), by_height.end(),
                                [&](Index cell) { return cells(cell, 1) < y; });
  };
  for (std::size_t r = 0; r <= polygon.holes.size(); ++r) {
    const Ring& ring = r == 0 ? polygon.shell : polygon.holes[r - 1];
    for (std::size_t i = 0; i < ring.size(); ++i) {
      check_interrupt();
      Edge edge{ring[i], ring[(i + 1) % ring.size()]};
      for (Point& point : edge) point = {scale * point[0], scale * point[1]};
      if (edge[0][1] > edge[1][1]) std::swap(edge[0], edge[1]);
      const auto begin = first_above(edge[0][1]);
      const auto end = first_above(edge[1][1]);
      for (auto cell = begin; cell < end; ++cell) {
        const double along = (cells(*cell, 1) - edge[0][1]) / (edge[1][1] - edge[0][1]);
        if (cells(*cell, 0) < edge[0][0] + along * (edge[1][0] - edge[0][0])) crossings[*cell] ^= 1;
      }
      lowest = std::min(lowest, begin);
      highest = std::max(highest, end);
    }
  }
  for (auto cell = lowest; cell < highest; ++cell)
    is_inside[*cell] |= std::exchange(crossings[*cell], 0);
}

/// The cells' positions in the frame that the regions were drawn in.
Matrix<double> positions_for(bool is_from_qupath, const Dataset& dataset, const Input& input) {
  if (input.options.regions_scale || (!is_from_qupath && input.format != "qupath"))
    return input_coordinates(dataset);
  if (const auto pixels = dataset.embeddings.find(kPixelPositions);
      pixels != dataset.embeddings.end() && pixels->second.cols() == 2 &&
      std::isfinite(pixels->second(0, 0)))
    return Matrix<double>(pixels->second.view());
  if (input.unit == "um" || input.unit == "mm") {
    fail(
        "its coordinates are in {0}, but QuPath exports regions in pixels; give a pixel's size in "
        "{0} with `regions_scale`",
        input.unit == "um" ? "µm" : "mm");
  }
  return input_coordinates(dataset);
}

}  // namespace

void exclude_regions(Dataset& dataset, Input& input) {
  const fs::path file = input.options.exclude_regions;
  if (dataset.samples.levels.size() > 1) {
    fail(
        "it holds {} samples, and the regions belong to one; give a sheet with a row for each "
        "sample "
        "and the column exclude_regions",
        dataset.samples.levels.size());
  }
  std::vector<Polygon> polygons;
  std::size_t others = 0;
  bool is_from_qupath = false;
  for_each_shape(file, [&](Shape&& shape) {
    others += shape.polygons.empty() ? 1 : 0;
    is_from_qupath |= shape.is_from_qupath;
    std::move(shape.polygons.begin(), shape.polygons.end(), std::back_inserter(polygons));
  });
  const Matrix<double> cells = positions_for(is_from_qupath, dataset, input);
  std::vector<Index> by_height = first_indices(dataset.size());
  std::sort(by_height.begin(), by_height.end(),
            [&](Index a, Index b) { return cells(a, 1) < cells(b, 1); });
  std::vector<char> crossings(dataset.size());
  std::vector<char> is_inside(dataset.size());
  for (const Polygon& polygon : polygons)
    mark_inside(polygon, input.options.regions_scale.value_or(1), cells, by_height, crossings,
                is_inside);
  if (polygons.empty())
    throw FileError(file,
                    "it has no polygon; draw the regions as areas, and export them as GeoJSON");
  const std::string name = file.filename().string();
  if (others > 0)
    input.omissions.push_back(
        {"shapes", others, fmt::format("points or lines of {}, which enclose nothing", name)});
  if (std::find(is_inside.begin(), is_inside.end(), 1) == is_inside.end()) {
    input.warnings.push_back(fmt::format(
        "no cell lies in the regions of {}; if they are in another unit, give `regions_scale`",
        name));
  }
  input.filter_cells(
      dataset, [&](std::size_t cell) { return is_inside[cell] == 0; },
      "inside the regions of " + name);
}

}  // namespace parcella
