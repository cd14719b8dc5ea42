#pragma once

#include "parcella/core/dataset.hpp"
#include "parcella/core/options.hpp"
#include "parcella/graph/spatial.hpp"

// A border lies where two domains meet, halfway between their cells. The tissue's edge and its gaps
// are none. Unassigned cells neither make a border nor break one, and have no distance. Distances
// are straight lines within a sample, in µm where the unit is known.
namespace parcella {

/// For each cell: border_distance, to its own domain's border (NaN if that has none in the sample),
/// and edge_distance, to the tissue's edge or a gap in it.
Table measure_distances(const Dataset& dataset, const Categorical& domains,
                        const SpatialGraph& spatial);

struct AxisOptions {
  std::string margin;  ///< A domain.
  /// How far the invasive margin reaches to each side of the border.
  std::optional<double> margin_width;
  Names depth;  ///< The first and the last layer.
};

OptionTable options_of(AxisOptions& options);

/// A position for each cell, along which the tissue is profiled.
struct Axis {
  std::string name;             ///< "margin" or "depth".
  std::string domain;           ///< The margin's, or "FIRST to LAST".
  std::string position;         ///< What tables call it: "distance" or "depth".
  std::string position_column;  ///< What the cells' own columns are called.
  std::string band_column;

  std::vector<double> positions;  ///< NaN in a sample that lacks the border.
  Categorical bands;
  std::vector<double> sizes;    ///< Each cell's share of the area or volume.
  std::vector<bool> is_volume;  ///< Per sample.

  double step = 0;                     ///< Bin i of a profile runs from i to i + 1 steps.
  std::array<int, 2> bins{};           ///< The first, and the one after the last.
  std::array<int, 2> gradient_bins{};  ///< Likewise, of those that a gradient is fitted to.
  double slope_unit = 1;               ///< Slopes are per this much of the position.
};

/// A round length near five cell spacings: 50 µm for most cells, and 500 µm for Visium.
double default_margin_width(const Dataset& dataset, const SpatialGraph& spatial);

/// The signed distance to the domain's border, negative inside. The bands are the core, the
/// invasive margin within `width` of the border, and the surroundings.
Axis margin_axis(const Dataset& dataset, const Categorical& domains, const SpatialGraph& spatial,
                 const std::string& domain, double width);

/// The relative depth, in which each layer between the two has a share by its thickness: 0 where
/// the first ends, 1 where the last begins, and beyond that inside them. The bands are its thirds.
Axis depth_axis(const Dataset& dataset, const Categorical& domains, const SpatialGraph& spatial,
                const std::string& first, const std::string& last);

}  // namespace parcella
