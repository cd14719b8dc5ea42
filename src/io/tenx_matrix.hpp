#pragma once

#include "io/reader.hpp"

namespace parcella {

/// Whether the path is a 10x matrix: an HDF5 file, or a folder of Matrix Market and two lists.
bool is_tenx_matrix(const fs::path& path);

/// The barcodes, and the features of the wanted types.
Dataset read_tenx_matrix(const fs::path& path, Input& input);

}  // namespace parcella
