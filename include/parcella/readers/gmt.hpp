#pragma once

#include <filesystem>

#include "parcella/analysis/gene_sets.hpp"

namespace parcella {

/// A line per set: its name, a description and its genes, with tabs between them.
GeneSets read_gmt(const std::filesystem::path& file);

}  // namespace parcella
