#pragma once

#include "parcella/io/anndata.hpp"
#include "readers/reader.hpp"

namespace parcella {

/// The rules for what an AnnData holds, be it a file or in memory.
Dataset read_anndata(const AnnData& anndata, Input& input);

/// Only its samples, for which the matrix is not read.
Categorical read_anndata_samples(const AnnData& anndata, const ReadOptions& options);

/// Whether it is read alike with and without `ReadOptions::verbatim`.
bool is_read_verbatim(const AnnData& anndata, const Dataset& read);

/// The note of what the values are is valid only while they sum to the noted total.
bool has_noted_total(const AnnData& anndata, double total);

}  // namespace parcella
