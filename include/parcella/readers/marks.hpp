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
// Positions and radii are in the coordinates of cells.csv; those of a feature that has QuPath's
// "objectType" and no "sample" are in the image's pixels. A classification's "color", [r, g, b], is
// that of a domain which the feature adds.
//
// Or it is a table with the columns `domain`, either `cell_id` or `x` and `y`, and `sample`.
namespace parcella {

/// Of GeoJSON. Throws InputError for anything malformed, and for a shape without a class.
/// Positions and radii times `scale`, if given, are coordinates.
Marks parse_marks(std::string_view text, std::optional<double> scale = {});

/// Of either kind of file, or a folder of GeoJSON files. Each applies after those before it.
Marks read_marks(const Names& files, std::optional<double> scale = {},
                 const ForeignReaders& foreign = {});

/// GeoJSON from which `parse_marks` gives the same marks.
std::string to_geojson(const Marks& marks);

}  // namespace parcella
