#pragma once

#include <array>
#include <vector>

#include "parcella/analysis/expression.hpp"
#include "parcella/analysis/frames.hpp"
#include "parcella/core/options.hpp"
#include "parcella/graph/spatial.hpp"

namespace parcella {

/// Its first point is not repeated at the end.
using Ring = std::vector<std::array<double, 2>>;

/// The shell runs counter-clockwise and the holes clockwise, with y pointing up.
struct Polygon {
  Ring shell;
  std::vector<Ring> holes;
};

/// A connected piece of one domain in one sample, such as a glomerulus. Round structures that touch
/// are split at their neck.
struct Instance {
  Index sample = 0;
  Index domain = 0;
  std::vector<Polygon> outline;  ///< In the input's coordinates. Empty in a volume.
};

struct ShapeOptions {
  /// Smaller pieces count towards their domain's area, but are no instances.
  int min_cells = 5;
};

OptionTable options_of(ShapeOptions& options);

/// Measures are in µm where the unit is known: `length_unit` is "um" or "coordinate". A flat sample
/// has no volume, and a volume no area, perimeter or thickness; those are NaN.
struct Shapes {
  std::vector<Instance> instances;  ///< By sample, then domain, then falling size.
  /// A row for each of those: instance (from 1), sample, domain, n_cells, x, y, z (its centre, in
  /// the input's coordinates), area, perimeter, n_holes, elongation, thickness, thickness_iqr,
  /// volume, length_unit, at_edge (1 if the tissue's outer edge cuts it).
  Table measures;
  /// sample, domain, n_cells, cell_share, area, area_share, volume, volume_share, n_instances,
  /// length_unit: a row for every pair.
  Table composition;
  std::vector<AffineMap> to_pixels;   ///< Per sample, from its outlines to its image.
  std::vector<Index> cell_instances;  ///< Per cell, a position in `instances` or kUnassigned.
};

/// An outline runs halfway between the cells on its two sides, and half a cell beyond the tissue's
/// last cells. Thickness is the median length of rays from the outline straight across.
Shapes measure_shapes(const Dataset& dataset, const Categorical& domains,
                      const SpatialGraph& spatial, const ShapeOptions& options);

/// instance, sample, domain, feature, mean: a row for each instance and each of `features`.
Table instance_expression(const Shapes& shapes, const Expression& expression,
                          std::span<const Index> features);

}  // namespace parcella
