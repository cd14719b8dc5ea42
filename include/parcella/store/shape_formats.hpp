#pragma once

#include <string>
#include <vector>

#include "parcella/analysis/meshes.hpp"
#include "parcella/analysis/shapes.hpp"

namespace parcella {

/// One sample's instances as a GeoJSON FeatureCollection: in the image's pixels where they are
/// known, else in the input's coordinates, or in those times `scale`. The properties make each a
/// classified annotation with measurements in QuPath. Empty if none has an outline.
/// `colors` has one per domain, or none for the palette's.
std::string to_geojson(const Shapes& shapes, const std::vector<std::string>& domains, Index sample,
                       std::optional<double> scale, std::vector<std::string> colors = {});

/// Binary PLY.
std::string to_ply(const Mesh& mesh);

}  // namespace parcella
