#pragma once

#include <vector>

#include "parcella/core/dataset.hpp"

namespace parcella {

/// `cells`, or fewer where the dataset's cells hold so many values that this many would not be
/// light in memory.
std::size_t affordable_cells(const Dataset& dataset, std::size_t cells);

/// Up to `quota` cells, ascending, as round pieces spread over the samples. All but a piece's
/// outermost cells keep their neighbours, which cells drawn one by one would not.
std::vector<Index> draw_pieces(const Dataset& dataset, std::size_t quota);

}  // namespace parcella
