#pragma once

#include "readers/reader.hpp"

namespace parcella {

/// False for a column with one value, or with nearly as many as rows. A reader need not keep such
/// a column for `settle_samples`.
bool could_name_samples(const Column& column);

/// Decides which cells belong together, for every format.
///
/// `options.sample_key` is final. Otherwise the start is a column named "sample", or the samples
/// that the reader proposes unless they tile one slide, or else one sample called `name`. Each is
/// then split by whichever columns have groups that lie on top of each other.
void settle_samples(Dataset& dataset, const std::string& name, Input& input);

}  // namespace parcella
