#pragma once

#include "parcella/io/read.hpp"

namespace parcella {

/// Joins small h5ad files of single samples. Those unlike the commonest in their kind of values,
/// their dimensions or most of their features are left out, so that none can spoil the rest.
Dataset join_alike(const std::vector<std::filesystem::path>& files, ValueKind kind,
                   Journal& journal);

}  // namespace parcella
