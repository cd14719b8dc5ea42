#pragma once

#include <optional>
#include <string>
#include <vector>

#include "parcella/analysis/registration.hpp"
#include "parcella/graph/spatial.hpp"

namespace parcella {

/// The closed surface of one domain.
struct Mesh {
  std::string sample;  ///< "stack" for serial sections.
  std::string domain;
  Matrix<double> vertices;  ///< In the cells' coordinates.
  Matrix<Index> faces;      ///< Triangles, counter-clockwise seen from outside.
};

struct Meshes {
  std::vector<Mesh> meshes;
  /// A row for each of those: sample, domain, n_cells, volume, surface_area, length_unit.
  Table volumes;
};

/// For each sample that is a volume, and each domain that takes up space in it.
Meshes mesh_volumes(const Dataset& dataset, const Categorical& domains,
                    const SpatialGraph& spatial);

/// For each domain, through all sections. A section reaches halfway to the next.
Meshes mesh_stack(const Stack& stack, const Categorical& domains,
                  std::optional<double> um_per_unit);

}  // namespace parcella
