#pragma once

#include "parcella/analysis/expression.hpp"

namespace parcella {

/// Each domain against all other assigned cells, by Wilcoxon's rank-sum test with tie correction.
/// A row per domain and feature: domain by domain in the order of the levels, best marker first.
/// Domains without cells have no rows. A cell takes no part in a feature that it has no number for.
///
///   domain, feature       categorical
///   rank                  from 1
///   score                 the test's z
///   p_value, p_adjusted   two-sided; Benjamini-Hochberg within the domain
///   auc                   the chance that a cell inside exceeds one outside
///   log2_fold_change      NaN for centred values
///   mean_in, mean_out     on the expression's scale
///   mean_z                mean_in in deviations from the mean of all cells, for heat maps
///   share_in, share_out   of cells above zero
Table find_markers(const Expression& expression, const Categorical& domains);

/// The features worth a value per instance: those `named`; by default all of a panel of up to 100,
/// and else each domain's ten best markers. Pass `markers` if they are at hand.
std::vector<Index> features_to_measure(const Expression& expression, const Categorical& domains,
                                       const std::vector<std::string>& named,
                                       const Table* markers = nullptr);

}  // namespace parcella
