#pragma once

#include <map>

#include "parcella/core/names.hpp"
#include "parcella/io/read.hpp"

namespace parcella {

/// Returns the samples of an h5ad file or Zarr store. If there are several, those in `parts` are
/// written to their files, each of which reads as its cells of the input do. It holds all of `obs`,
/// but of the matrices one sample, unless the samples are interleaved or stored by column.
/// A failure to write is a FileError, and one to read a plain InputError.
Names split_anndata(const std::filesystem::path& input, const ReadOptions& options,
                    const std::map<std::string, std::filesystem::path>& parts, Journal& journal);

}  // namespace parcella
