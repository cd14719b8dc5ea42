#pragma once

#include <filesystem>

#include "parcella/core/values.hpp"

namespace parcella {

/// A Matrix Market file of features × cells, as cells × features. The size that the file claims
/// must be the one given, so that it decides no allocation.
Values read_matrix_market(const std::filesystem::path& path, std::size_t cells,
                          std::size_t features);

}  // namespace parcella
