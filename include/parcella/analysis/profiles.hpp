#pragma once

#include "parcella/analysis/margins.hpp"
#include "parcella/analysis/summaries.hpp"

namespace parcella {

/// What the tissue holds along an axis.
struct Profiles {
  /// sample, domain, band, n_cells, area, volume, length_unit, measure, name, value. `measure` is
  /// "density" (per mm² or mm³ where the unit is known) or "percent" for a cell type's `name`, and
  /// "mean" for a feature's. There is also the density of "all cells". Empty bands have no rows.
  Table bands;
  /// The same for narrow bins, with their centre under `Axis::position` in place of `band`.
  Table profile;
  /// domain, feature, rank, variance_explained (by the bins), correlation, slope, peak (the bin
  /// with the highest mean). All are within samples. The feature that changes most comes first.
  Table features;
};

/// `cell_types` and `expression` may be empty. The profile has the `named` features; by default all
/// of a panel of up to 100, and else the 50 that change most.
Profiles profile_axis(const Dataset& dataset, const Axis& axis, const Categorical& cell_types,
                      const Expression& expression, const Names& named);

/// For `compare`: the densities and the dataset's values in each band, and their gradients.
std::vector<ZoneSums> summarize_axis(const Dataset& dataset, const Axis& axis,
                                     const Categorical& cell_types, ValueKind kind);

}  // namespace parcella
