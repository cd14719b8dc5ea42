#pragma once

#include <vector>

#include "parcella/core/names.hpp"

namespace parcella {

/// The positions among `columns` of x, y and, if there is one of their spelling, z. Empty if no
/// names are those of coordinates. For tables, `obs` and data frames in `obsm` alike.
std::vector<std::size_t> find_coordinate_columns(const Names& columns);

}  // namespace parcella
