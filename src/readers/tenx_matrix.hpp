#pragma once

#include "readers/reader.hpp"

namespace parcella {

/// Whether the path is a 10x matrix: an HDF5 file, or Matrix Market with two lists beside it,
/// given as the file or its folder.
bool is_tenx_matrix(const fs::path& path);

/// `read` gives the cells of the matrix their positions.
Source tenx_source(std::string format, const fs::path& matrix, std::string name,
                   std::function<Dataset(Input&)> read);

/// The barcodes, and the features of the wanted types.
Dataset read_tenx_matrix(const fs::path& path, Input& input);

}  // namespace parcella
