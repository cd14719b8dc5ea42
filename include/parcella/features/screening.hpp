#pragma once

#include <vector>

#include "parcella/core/dataset.hpp"

namespace parcella {

/// Why a cell stays unassigned.
enum class Defect : std::uint8_t {
  none,
  empty,       ///< No value at all, or fewer counts than were asked for.
  incomplete,  ///< No number for a feature that its sample has.
  extreme,     ///< A value that no measurement of its sample comes near.
};

struct Screening {
  Values values;                ///< The dataset's, with 0 for whatever is no number.
  std::vector<Defect> defects;  ///< Per cell.
  /// Per sample, the features that so many of its cells lack that the sample lacks them, ascending.
  /// They are 0 throughout that sample.
  std::vector<std::vector<Index>> unmeasured;
};

/// Judges each cell by `features` and by its own sample alone. Throws InputError for negative
/// counts.
Screening screen_cells(const Dataset& dataset, ValueKind kind, std::span<const Index> features,
                       double min_counts);

}  // namespace parcella
