#pragma once

#include <string>
#include <vector>

#include "parcella/core/dataset.hpp"

namespace parcella {

// What the report's figures and the plots in Python both draw.

/// The side of the square that each cell would have if they tiled the tissue, seen along z. Empty
/// space around and between pieces of tissue does not count. Always positive.
double cell_spacing(const Matrix<double>& coordinates);

/// The marker heat map. Features are positions in `names`.
struct MarkerProfile {
  std::vector<std::string> names;  ///< Of all the dataset's features.
  /// The columns: those asked for; else all of a small panel, or each domain's best markers.
  std::vector<Index> features;
  /// Domains × columns: the domain's mean, in standard deviations from the mean of all cells. NaN
  /// for a domain without cells.
  Matrix<double> means;
  std::vector<std::vector<Index>> best;  ///< Per domain, its significant markers, best first.
  std::size_t cells = 0;                 ///< How many cells this rests on.
};

/// A large dataset is judged by a subsample that has enough of every domain; the best markers are
/// then ranked on all cells, as far as that is quick. Throws InputError if one of `named` is no
/// feature.
MarkerProfile profile_markers(const Dataset& dataset, const Categorical& domains, ValueKind kind,
                              const std::vector<std::string>& named = {});

/// Takes `best` from a table of `find_markers`, for those of the `domains` that it has.
void take_best_markers(MarkerProfile& profile, const Table& markers,
                       const std::vector<std::string>& domains);

/// What a map of a feature shows: log(1 + counts scaled to the median total), else the values as
/// they are. The result is `cells` × `features`, which must be distinct.
Matrix<float> feature_levels(const Dataset& dataset, ValueKind kind, std::span<const Index> cells,
                             std::span<const Index> features);

struct ColorRange {
  double low = 0;
  double high = 1;  ///< Above `low`.
};

/// The 1st to 99th percentile, so that a few bright cells do not darken the rest. For a feature
/// that hardly any cell has, the whole range.
ColorRange color_range(FloatView column);

}  // namespace parcella
