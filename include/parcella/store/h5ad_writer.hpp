#pragma once

#include <filesystem>

#include "parcella/store/result_folder.hpp"

namespace parcella {

/// Values go to `X`, coordinates to `obsm["spatial"]` and samples to `obs["sample"]`. The unit, the
/// passive features and the kind of values go to `uns["parcella"]`.
void write_h5ad(const std::filesystem::path& path, const Dataset& dataset);

/// The request's inputs, which `read_inputs` gave as `dataset`, with their layers and `uns` too.
void write_h5ad(const std::filesystem::path& path, const RunRequest& request,
                const Dataset& dataset, Journal& journal);

}  // namespace parcella
