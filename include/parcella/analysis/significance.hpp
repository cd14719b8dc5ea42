#pragma once

#include <map>
#include <span>
#include <vector>

namespace parcella {

// Every p-value is two-sided. An effect is positive where later groups hold larger values.

struct TestResult {
  double statistic;
  double p_value;
  double effect;
};

double normal_p_value(double score);

/// Benjamini-Hochberg. A NaN stays NaN and does not count as a test.
std::vector<double> adjust_p_values(std::span<const double> p_values);

/// The effect is Hedges' g. All is NaN if neither group varies.
TestResult welch_test(std::span<const double> a, std::span<const double> b);

/// The effect is the mean difference over its deviation. All is NaN if that is zero.
TestResult paired_t_test(std::span<const double> differences);

/// Wilcoxon's test, without the zeros. The statistic sums the positive ranks, and the effect is the
/// rank-biserial correlation. Exact up to 50 pairs, with or without ties.
TestResult signed_rank_test(std::span<const double> differences);

/// The Jonckheere-Terpstra test, which for two groups is Mann and Whitney's. The statistic counts
/// the pairs in rising order, ties as halves, and the effect is Somers' D (for two groups, the
/// rank-biserial correlation). Exact, ties included, up to about 30 against 30 or 4 groups of 7;
/// above that, normal with corrections for ties and continuity.
///
/// An object remembers the exact distributions that it has needed, so it serves one thread.
class TrendTest {
 public:
  TestResult operator()(const std::vector<std::vector<double>>& groups);

 private:
  /// By the sizes of the groups and of the runs of ties.
  std::map<std::pair<std::vector<int>, std::vector<int>>, std::vector<double>> distributions_;
};

}  // namespace parcella
