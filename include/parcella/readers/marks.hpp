#pragma once

#include <filesystem>

#include "parcella/io/foreign.hpp"
#include "parcella/methods/marks.hpp"

// A marks file is GeoJSON as QuPath exports it: a FeatureCollection, a list of features or one
// feature. All that is not QuPath's own is optional:
//
//   {"type": "FeatureCollection",
//    "level": "fine",
//    "rename": {"7": "glomerulus", "9": "glomerulus"},
//    "colors": {"glomerulus": "#cc3311"},
//    "features": [
//      {"type": "Feature",
//       "geometry": {"type": "LineString", "coordinates": [[10, 20], [30, 25]]},
//       "properties": {"classification": {"name": "glomerulus"}, "sample": "s1", "radius": 15}},
//      {"type": "Feature", "geometry": null,
//       "properties": {"classification": {"name": "vessel"}, "cell_ids": ["17", "204"]}}]}
//
// A geometry is a Point, LineString or Polygon, their Multi forms, or a collection of them.
// Positions and radii are in the coordinates of cells.csv. A classification's "color", [r, g, b],
// is that of a domain that has no entry in "colors".
//
// Or it is a table with the columns `domain`, either `cell_id` or `x` and `y`, and `sample`.
namespace parcella {

/// Of GeoJSON. Throws InputError for anything malformed, and for a shape without a class.
Marks parse_marks(std::string_view text);

/// Of either kind of file. Positions and radii are multiplied by `scale`.
Marks read_marks(const std::filesystem::path& file, double scale = 1,
                 const ForeignReaders& foreign = {});

/// GeoJSON from which `parse_marks` gives the same marks.
std::string to_geojson(const Marks& marks);

}  // namespace parcella
