#pragma once

#include <string>
#include <vector>

#include "parcella/analysis/meshes.hpp"
#include "parcella/analysis/shapes.hpp"

namespace parcella {

/// One sample's instances as a GeoJSON FeatureCollection in the input's coordinates times `scale`.
/// The properties make each a classified annotation with measurements in QuPath. Empty if none has
/// an outline.
std::string to_geojson(const Shapes& shapes, const std::vector<std::string>& domains, Index sample,
                       double scale);

/// Binary PLY.
std::string to_ply(const Mesh& mesh);

}  // namespace parcella
