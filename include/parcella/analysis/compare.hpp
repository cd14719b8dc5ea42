#pragma once

#include <string>
#include <vector>

#include "parcella/analysis/summaries.hpp"
#include "parcella/core/options.hpp"

namespace parcella {

/// The files in a result folder that hold a Comparison's tables.
inline constexpr const char* kComparisonFile = "comparison.csv";
inline constexpr const char* kComparisonValuesFile = "comparison_values.csv";

enum class Test {
  /// `trend` for an order of three or more groups that share no donor; else `t` for each pair.
  automatic,
  t,  ///< Welch's, or the paired one where the donors are in both groups.
  mann_whitney,
  wilcoxon,  ///< Signed ranks, paired by donor.
  trend,     ///< Jonckheere-Terpstra.
};
inline std::vector<std::string> choices(Test /*tag*/) {
  return {"auto", "t", "mann-whitney", "wilcoxon", "trend"};
}

struct CompareOptions {
  std::string by;                  ///< A column of Summaries::samples.
  std::vector<std::string> order;  ///< The groups to compare, baseline first. By default all.
  /// The samples of one donor in one group are one replicate. "sample" makes each sample one.
  std::string donor_key;
  Test test = Test::automatic;
  int min_cells = 10;  ///< A replicate with fewer in a domain has no expression there.
};

OptionTable options_of(CompareOptions& options);

/// `family` is "share", "instance" or "expression". `measure` is, in that order, cell_share,
/// area_share or volume_share; the instances' density (per mm²), per_1000_cells, or median area,
/// perimeter, elongation, thickness or volume; or a feature's name. With zones there are also the
/// families margin_density, margin_expression, depth_density and depth_expression, whose measures
/// read "CD8 in core" or "CD8 gradient".
struct Comparison {
  /// by, family, domain, measure, test, group_a, group_b, n_replicates, n_a, n_b, mean_a, mean_b,
  /// difference (b - a), effect, effect_type, statistic, p_value, p_adjusted, note. For a trend, a
  /// and b are the first and last group. P-values are two-sided, adjusted by Benjamini-Hochberg
  /// within a family, and NaN where `note` says why. Counts are log2(1 + CPM).
  Table tests;
  /// by, family, domain, measure, group, replicate, value: the points behind the tests, with the
  /// groups in order. Of expression, only the 1,000 measures of least p-value are kept.
  Table values;
};

Comparison compare(const Summaries& summaries, const CompareOptions& options, Journal& journal);

}  // namespace parcella
