#pragma once

#include "parcella/core/table.hpp"

namespace parcella {

/// One level of a result's tree of domains, from its table "tree" and its column "domain_fine".
///
/// Each row of the table joins the groups `first` and `second` into `joined`, which leaves `level`
/// groups. The rows run from the finest level down to 1, so there is one fine domain more than
/// there are rows. Labels that the tree does not name, such as those outside `within`, are kept.
/// Throws InputError if the tree has no such level.
Categorical cut_tree(const Table& tree, const Categorical& fine, std::size_t level);

}  // namespace parcella
