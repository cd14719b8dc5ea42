#pragma once

#include <filesystem>

#include "parcella/methods/naming.hpp"

namespace parcella {

/// A table with the columns "name" and "marker". A name may have several rows, and a field several
/// markers between commas or semicolons.
std::vector<MarkerList> read_marker_lists(const std::filesystem::path& file);

}  // namespace parcella
