#pragma once

#include "parcella/core/dataset.hpp"
#include "parcella/core/journal.hpp"
#include "parcella/core/names.hpp"

namespace parcella {

/// Each set's name and genes.
using GeneSets = std::vector<std::pair<std::string, Names>>;

/// domain, gene_set, n_genes, score, auc, p_value, p_adjusted: domain by domain, highest score
/// first.
///
/// `score` is the mean `mean_z` in `markers` of the set's genes that the dataset has, under their
/// name or alias in any letter case. `auc` and the p-values are those of Wilcoxon's rank-sum test
/// of these genes against all others. Sets without such a gene are left out, with a warning.
Table score_gene_sets(const Dataset& dataset, const Table& markers, const GeneSets& sets,
                      Journal& journal);

}  // namespace parcella
