#include "parcella/analysis/compare.hpp"

#include <cmath>
#include <numeric>

#include "analysis/replicates.hpp"
#include "analysis/tidy.hpp"
#include "parcella/analysis/significance.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

constexpr std::size_t kLeastPerGroup = 3;
constexpr std::size_t kLeastForTrend = 6;
constexpr std::size_t kMostPlotted = 1000;

/// One test, made for every measure.
struct Contrast {
  Test test = Test::t;
  bool paired = false;
  Index first = 0;  ///< The groups at its ends.
  Index last = 0;
  /// The replicates of each group. If paired, those at one position share a donor.
  std::vector<std::vector<Index>> members;
  std::string note;
  bool refused = false;

  const char* name() const {
    if (test == Test::t) return paired ? "paired t" : "Welch t";
    if (test == Test::trend) return "Jonckheere-Terpstra";
    return paired ? "Wilcoxon signed-rank" : "Mann-Whitney";
  }
  const char* effect_type() const {
    if (test == Test::t) return paired ? "Cohen's dz" : "Hedges' g";
    return test == Test::trend ? "Somers' D" : "rank-biserial";
  }
};

std::vector<std::vector<Index>> members_by_group(const Design& design) {
  std::vector<Index> groups;
  groups.reserve(design.replicates.size());
  for (const Replicate& replicate : design.replicates) groups.push_back(replicate.group);
  return rows_by_code(groups, design.groups.size());
}

Contrast trend_contrast(const Design& design) {
  Contrast contrast{.test = Test::trend,
                    .last = static_cast<Index>(design.groups.size() - 1),
                    .members = members_by_group(design),
                    .refused = design.donors_span_groups};
  if (contrast.refused) {
    contrast.note = "a trend test needs independent groups, but some donors are in several";
  }
  return contrast;
}

/// Donors in both groups and donors in one cannot share a test, so one kind is left out.
Contrast pair_contrast(const Design& design, Index first, Index last, Test test) {
  const auto members = members_by_group(design);
  std::vector<std::vector<Index>> both(2);
  std::vector<std::vector<Index>> alone = {{}, members[last]};
  for (const Index a : members[first]) {
    const auto partner = std::find_if(alone[1].begin(), alone[1].end(), [&](Index b) {
      return design.replicates[b].donor == design.replicates[a].donor;
    });
    if (partner == alone[1].end()) {
      alone[0].push_back(a);
      continue;
    }
    both[0].push_back(a);
    both[1].push_back(*partner);
    alone[1].erase(partner);
  }
  const std::size_t pairs = both[0].size();
  const bool mostly_paired = pairs > 0 && pairs >= std::min(alone[0].size(), alone[1].size());
  const bool paired = test == Test::wilcoxon || (test != Test::mann_whitney && mostly_paired);
  if (test == Test::automatic) test = Test::t;
  Contrast contrast{test, paired, first, last, paired ? both : alone};
  if (const std::size_t left_out = paired ? alone[0].size() + alone[1].size() : pairs) {
    contrast.note = fmt::format("left out {} donor(s) found in {}", left_out,
                                paired ? "only one of the groups" : "both groups");
  }
  return contrast;
}

std::vector<Contrast> plan_contrasts(const Design& design, const CompareOptions& options) {
  if (options.test == Test::trend && options.order.empty()) {
    fail("a trend test needs the order of the groups; give it with `order`");
  }
  if (options.test == Test::wilcoxon && !design.donors_span_groups) {
    fail(
        "the signed-rank test pairs samples by donor, but no donor is in two groups; name their "
        "column with `donor_key`, or use the test mann-whitney");
  }
  const bool staged = options.order.size() > 2 && !design.donors_span_groups;
  if (options.test == Test::trend || (options.test == Test::automatic && staged)) {
    return {trend_contrast(design)};
  }
  std::vector<Contrast> contrasts;
  const auto groups = static_cast<Index>(design.groups.size());
  for (Index first = 0; first < groups; ++first) {
    for (Index last = first + 1; last < groups; ++last) {
      contrasts.push_back(pair_contrast(design, first, last, options.test));
    }
  }
  return contrasts;
}

using Groups = std::vector<std::vector<double>>;

Groups gather(const Contrast& contrast, const std::vector<double>& values) {
  Groups groups(contrast.members.size());
  for (std::size_t group = 0; group < groups.size(); ++group) {
    for (std::size_t i = 0; i < contrast.members[group].size(); ++i) {
      const double value = values[contrast.members[group][i]];
      const bool widowed = contrast.paired && std::isnan(values[contrast.members[1 - group][i]]);
      if (!std::isnan(value) && !widowed) groups[group].push_back(value);
    }
  }
  return groups;
}

/// Why the groups are too small to test; empty if they are not.
std::string shortage(const Contrast& contrast, const Groups& groups) {
  if (contrast.test != Test::trend) {
    if (std::min(groups[0].size(), groups[1].size()) >= kLeastPerGroup) return {};
    return fmt::format("too few replicates: {} and {}, where each group needs {}", groups[0].size(),
                       groups[1].size(), kLeastPerGroup);
  }
  std::size_t total = 0;
  std::size_t filled = 0;
  for (const auto& group : groups) {
    total += group.size();
    filled += group.empty() ? 0 : 1;
  }
  if (total >= kLeastForTrend && filled >= 2) return {};
  return fmt::format("too few replicates: {} in {} group(s), where a trend needs {} in 2 or more",
                     total, filled, kLeastForTrend);
}

TestResult run_test(const Contrast& contrast, const Groups& groups, TrendTest& trend_test) {
  if (!contrast.paired) {
    return contrast.test == Test::t ? welch_test(groups[0], groups[1]) : trend_test(groups);
  }
  std::vector<double> differences = groups[1];
  for (std::size_t i = 0; i < differences.size(); ++i) differences[i] -= groups[0][i];
  return contrast.test == Test::t ? paired_t_test(differences) : signed_rank_test(differences);
}

/// A note where a rank test of groups this small stays above 0.05 however clear the difference.
std::string lack_of_power(const Contrast& contrast, Groups groups, TrendTest& trend_test) {
  constexpr double kLevel = 0.05;
  constexpr double kEnoughReplicates = 40;  // Even if one group has all but one of them.
  double rank = 0;
  for (auto& group : groups) {
    for (double& value : group) value = std::pow(++rank, 2);
  }
  if (contrast.test == Test::t || rank >= kEnoughReplicates) return {};
  const double least = run_test(contrast, groups, trend_test).p_value;
  if (least <= kLevel) return {};
  return fmt::format("with so few replicates this test cannot give a p-value below {:.3g}", least);
}

struct Outcome {
  std::array<Count, 2> sizes{};
  std::array<double, 2> means{};
  Count total = 0;
  TestResult result = {kNoValue, kNoValue, kNoValue};
  double p_adjusted = kNoValue;
  std::string note;
};

Outcome test_measure(const Contrast& contrast, const Measure& measure, TrendTest& trend_test) {
  const Groups groups = gather(contrast, measure.values);
  Outcome outcome;
  for (const auto& group : groups) outcome.total += group.size();
  for (const std::size_t end : {0, 1}) {
    const auto& group = end == 0 ? groups.front() : groups.back();
    outcome.sizes[end] = group.size();
    outcome.means[end] = ratio(std::accumulate(group.begin(), group.end(), 0.0), group.size());
  }
  outcome.note = shortage(contrast, groups);
  if (outcome.note.empty() && !contrast.refused) {
    outcome.result = run_test(contrast, groups, trend_test);
    outcome.note = std::isnan(outcome.result.p_value) ? "the values do not vary"
                                                      : lack_of_power(contrast, groups, trend_test);
  }
  if (!outcome.note.empty() && !contrast.note.empty()) outcome.note += "; ";
  outcome.note += contrast.note;
  return outcome;
}

/// Measures × contrasts.
Matrix<Outcome> test_measures(const std::vector<Measure>& measures,
                              const std::vector<Contrast>& contrasts) {
  Matrix<Outcome> outcomes(measures.size(), contrasts.size());
  // Few blocks, since each has to work out the exact distributions anew.
  parallel_blocks(measures.size(), 16'384, [&](std::size_t begin, std::size_t end) {
    TrendTest trend_test;
    for (std::size_t at = begin; at < end; ++at) {
      for (std::size_t contrast = 0; contrast < contrasts.size(); ++contrast) {
        outcomes(at, contrast) = test_measure(contrasts[contrast], measures[at], trend_test);
      }
    }
  });
  for (std::size_t begin = 0, end = 0; begin < measures.size(); begin = end) {
    while (end < measures.size() && measures[end].family == measures[begin].family) ++end;
    const auto family =
        outcomes.flat().subspan(begin * contrasts.size(), (end - begin) * contrasts.size());
    std::vector<double> p_values;
    for (const Outcome& outcome : family) p_values.push_back(outcome.result.p_value);
    const auto adjusted = adjust_p_values(p_values);
    for (std::size_t i = 0; i < family.size(); ++i) family[i].p_adjusted = adjusted[i];
  }
  return outcomes;
}

Table tabulate_values(const std::vector<Measure>& measures, const Matrix<Outcome>& outcomes,
                      const Design& design, const std::string& by) {
  std::vector<std::pair<double, std::size_t>> ranking;
  for (std::size_t at = 0; at < measures.size(); ++at) {
    double least = 2;
    for (const Outcome& outcome : outcomes.row(at))
      least = std::fmin(least, outcome.result.p_value);
    if (measures[at].family.ends_with("expression")) ranking.emplace_back(least, at);
  }
  std::sort(ranking.begin(), ranking.end());
  std::vector<bool> left_out(measures.size());
  for (std::size_t i = kMostPlotted; i < ranking.size(); ++i) left_out[ranking[i].second] = true;

  TidyRows<Text, Text, Text, Text, Text, Text, double> rows(
      {"by", "family", "domain", "measure", "group", "replicate", "value"});
  for (std::size_t at = 0; at < measures.size(); ++at) {
    const Measure& measure = measures[at];
    for (std::size_t i = 0; !left_out[at] && i < measure.values.size(); ++i) {
      if (std::isnan(measure.values[i])) continue;
      const Replicate& replicate = design.replicates[i];
      rows.add(by, measure.family, measure.domain, measure.name, design.groups[replicate.group],
               replicate.name, measure.values[i]);
    }
  }
  return rows.finish();
}

void warn_of_limits(const Design& design, const std::vector<Contrast>& contrasts,
                    Journal& journal) {
  const Measure complete{.values = std::vector<double>(design.replicates.size())};
  std::vector<std::string> limits;
  TrendTest trend_test;
  for (const Contrast& contrast : contrasts) {
    const Groups groups = gather(contrast, complete.values);
    std::string lack = shortage(contrast, groups);
    const bool untested = contrast.refused || !lack.empty();
    if (!untested) lack = lack_of_power(contrast, groups, trend_test);
    if (lack.empty() && contrast.note.empty()) continue;
    limits.push_back(fmt::format("{} {} against {} ({})", untested ? "no p-values for" : "in",
                                 design.groups[contrast.first], design.groups[contrast.last],
                                 lack.empty() ? contrast.note : lack));
  }
  if (!limits.empty()) journal.warn(list_names(limits, 3));
}

}  // namespace

OptionTable options_of(CompareOptions& options) {
  return {
      {"by", &options.by, "The column with each sample's group", {.is_required = true}},
      {"order", &options.order,
       "The groups to compare, baseline first. Three or more are tested for a trend"},
      {"donor_key", &options.donor_key,
       "The column of donors, who are then the replicates. By default one named like donor or "
       "patient, or one that nests the samples within the groups"},
      {"test", &options.test,
       "By default a t-test (Welch's, or paired by donor), or trend for an order of three or more"},
      {"min_cells",
       &options.min_cells,
       "The fewest cells that give a replicate a domain's expression",
       {{0}}},
  };
}

Comparison compare(const Summaries& summaries, const CompareOptions& options, Journal& journal) {
  const Design design = make_design(summaries.samples, options, journal);
  const auto contrasts = plan_contrasts(design, options);
  const auto measures = measure_replicates(summaries, design, options.min_cells);
  const auto outcomes = test_measures(measures, contrasts);
  warn_of_limits(design, contrasts, journal);

  TidyRows<Text, Text, Text, Text, Text, Text, Text, Count, Count, Count, double, double, double,
           double, Text, double, double, double, Text>
      rows({"by", "family", "domain", "measure", "test", "group_a", "group_b", "n_replicates",
            "n_a", "n_b", "mean_a", "mean_b", "difference", "effect", "effect_type", "statistic",
            "p_value", "p_adjusted", "note"});
  for (std::size_t at = 0; at < measures.size(); ++at) {
    const Measure& measure = measures[at];
    for (std::size_t i = 0; i < contrasts.size(); ++i) {
      const Contrast& contrast = contrasts[i];
      const auto& [sizes, means, total, result, p_adjusted, note] = outcomes(at, i);
      rows.add(options.by, measure.family, measure.domain, measure.name, contrast.name(),
               design.groups[contrast.first], design.groups[contrast.last], total, sizes[0],
               sizes[1], means[0], means[1], means[1] - means[0], result.effect,
               contrast.effect_type(), result.statistic, result.p_value, p_adjusted, note);
    }
  }
  return {rows.finish(), tabulate_values(measures, outcomes, design, options.by)};
}

}  // namespace parcella
