#pragma once

#include "parcella/methods/tissue.hpp"

namespace parcella {

/// As prepare_tissue, but genes become components as in the papers and in scanpy: each gene at its
/// own variance. With a batch correction, or with values that are not genes, nothing differs.
Tissue prepare_with_plain_components(const Dataset& dataset, const TissueOptions& options,
                                     Journal& journal);

}  // namespace parcella
