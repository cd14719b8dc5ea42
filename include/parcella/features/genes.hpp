#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "parcella/features/normalized_rows.hpp"

namespace parcella {

/// Mitochondrial genes and spike-ins, which reflect a cell's handling more than its place.
bool is_technical_gene(std::string_view name);

/// Each cell's sum over `features`, of the values that are finite.
std::vector<float> cell_totals(const Values& values, std::span<const Index> cells,
                               std::span<const Index> features);

/// Per cell, the factor that brings its total to `target`; 0 for an empty cell.
std::vector<float> size_scales(std::vector<float> totals, double target);

/// Those of `features` that at least three cells have, or all that any has if that leaves none.
/// Of very many cells, only `telling_rows` are counted.
std::vector<Index> detected_features(const Values& values, std::span<const Index> cells,
                                     std::span<const Index> features);

/// The `count` columns of the highest variance, ascending. Ranking by dispersion instead favours
/// genes with a handful of counts, whose noise then fills the components.
std::vector<Index> variable_features(const NormalizedRows& rows, std::size_t count);

}  // namespace parcella
