#pragma once

#include "readers/cell_table.hpp"

namespace parcella {

/// The name of the imaging program whose cell table this is, or an empty text.
std::string imaging_format(const TableFile& file);

Dataset read_imaging_table(const TableFile& file, Input& input);

}  // namespace parcella
