#pragma once

#include "store/cohort_folder.hpp"

namespace parcella {

/// What became of a row's input where other rows name the same file.
struct SharedInput {
  bool is_split = false;  ///< The row's cells are in CohortFolder::part.
  std::string error;
};

/// Splits each AnnData out of which several rows pick samples, as each would otherwise read it all.
/// Throws InputError where a file of another format would be read too often. One entry per row.
std::vector<SharedInput> split_shared_inputs(const std::vector<SheetRow>& rows, const Names& names,
                                             const CohortFolder& folder, const ReadOptions& options,
                                             Journal& journal);

}  // namespace parcella
