#pragma once

#include <string>
#include <vector>

#include "parcella/core/dataset.hpp"

namespace parcella {

/// Whether the name is that of a negative probe, an unused codeword or an isotype control. The
/// readers of instruments' folders leave these out altogether.
bool is_control(const std::string& feature);

/// The features that are a linear function of the position, throughout the samples or within each
/// tile, whatever their names. Ascending. The samples need not be set.
std::vector<Index> find_coordinate_copies(const Dataset& dataset);

/// Adds to `passive_features` all that measures no marker: controls, nuclear stains, blank and
/// background channels, and copies of a coordinate. Adds nothing if no feature would be left, or to
/// an embedding or cell types.
void mark_non_markers(Dataset& dataset);

}  // namespace parcella
