#pragma once

#include "io/hdf5/hdf5.hpp"
#include "parcella/store/result_folder.hpp"

namespace parcella {

/// Starts `file` as an h5ad of the request's inputs with all that they hold, and leaves it open.
/// `dataset` is what `read_inputs` gave for the request.
hdf5::Node carry_inputs(const std::filesystem::path& file, const RunRequest& request,
                        const Dataset& dataset, Journal& journal);

}  // namespace parcella
