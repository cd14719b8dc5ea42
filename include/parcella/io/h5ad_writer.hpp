#pragma once

#include <filesystem>

#include "parcella/core/dataset.hpp"

namespace parcella {

/// Values go to `X`, coordinates to `obsm["spatial"]` and samples to `obs["sample"]`. The unit, the
/// passive features and the kind of values go to `uns["parcella"]`.
void write_h5ad(const std::filesystem::path& path, const Dataset& dataset);

}  // namespace parcella
