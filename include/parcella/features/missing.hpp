#pragma once

#include <vector>

#include "parcella/core/dataset.hpp"
#include "parcella/features/measurements.hpp"

namespace parcella {

// A feature that is constant throughout a sample was not measured there: its stain failed, or
// tables were joined and padded. But a gene can also be truly absent, from a sample that is small,
// sparse, or lacks the tissue that expresses it.

/// Lists of features or of cells, one per sample.
using PerSample = std::vector<std::vector<Index>>;

/// Per entry of `features`, whether all `cells` have one value.
std::vector<bool> are_constant(const Values& values, std::span<const Index> cells,
                               std::span<const Index> features);

/// The positions of the constant features that a sample lacks. `expected` has, per feature, how
/// many of the sample's cells should show it even if they were all of the tissue that has least.
std::vector<Index> missing_among(const std::vector<bool>& is_constant,
                                 std::span<const double> expected);

/// Per sample, those of `measured.features` that it lacks by the evidence of the other samples,
/// ascending. Each sample's cells must follow a space-filling curve.
PerSample find_missing(const Measurements& measured, const PerSample& samples);

/// Makes the samples comparable. In a panel of markers, what a sample lacks is predicted from its
/// other markers. Genes that any sample lacks are left out, as is what all samples lack. Returns
/// whether anything was predicted.
bool fill_or_drop(Measurements& measured, ValueKind kind, const PerSample& samples,
                  const PerSample& missing);

}  // namespace parcella
