#include "parcella/analysis/evaluate.hpp"

#include <cmath>

#include "analysis/tidy.hpp"
#include "parcella/analysis/metrics.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

constexpr std::array kScoreNames = {
    "ari",          "rand_index", "nmi",     "ami",      "fowlkes_mallows", "homogeneity",
    "completeness", "v_measure",  "mean_f1", "morans_i", "truth_morans_i"};

struct Scored {
  Agreement agreement;
  std::array<double, kScoreNames.size()> scores;
};

double mean_of_defined(const std::vector<double>& values) {
  double sum = 0;
  double count = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    sum += value;
    ++count;
  }
  return count > 0 ? sum / count : kNoValue;
}

Scored score(const Categorical& truth, const Categorical& domains, const Graph& spatial,
             std::span<const Index> cells) {
  const Agreement a = agreement(take(truth.codes, cells), take(domains.codes, cells));
  std::vector<double> f1;
  f1.reserve(a.classes.size());
  for (const ClassMatch& match : a.classes) f1.push_back(match.f1);
  const auto morans_i = [&](const Categorical& labels) {
    return mean_of_defined(
        label_autocorrelation(spatial, cells, labels.codes, labels.levels.size()));
  };
  return {a,
          {a.ari, a.rand_index, a.nmi, a.ami, a.fowlkes_mallows, a.homogeneity, a.completeness,
           a.v_measure, mean_of_defined(f1), morans_i(domains), morans_i(truth)}};
}

}  // namespace

Evaluation evaluate(const Categorical& truth, const Categorical& domains,
                    const Categorical& samples, const Graph& spatial) {
  if (truth.size() != samples.size() || domains.size() != samples.size()) {
    fail("the truth, the domains and the samples differ in length; give one of each per cell");
  }
  auto groups = rows_by_level(samples);
  const std::size_t overall = groups.size();
  groups.push_back(first_indices(samples.size()));
  std::vector<Scored> scored(groups.size());
  parallel_for(groups.size(), [&](std::size_t group) {
    scored[group] = score(truth, domains, spatial, groups[group]);
  });
  const std::size_t total = scored[overall].agreement.scored;
  if (total == 0) fail("the truth column is empty, so nothing can be scored; name another");

  TidyRows<Text, Text, Count> rows({"scope", "sample", "n_cells"});
  TidyRows<Text, Text, Text, Count, Text, double, double, double> classes(
      {"scope", "sample", "class", "n_cells", "best_domain", "f1", "precision", "recall"});
  for (std::size_t group = 0; group <= overall; ++group) {
    const Text scope = group == overall ? "overall" : "sample";
    const Text sample = group == overall ? "" : samples.levels[group];
    if (group == overall) rows.add("mean", "", total);
    rows.add(scope, sample, scored[group].agreement.scored);
    for (const ClassMatch& match : scored[group].agreement.classes) {
      classes.add(scope, sample, truth.levels[match.truth], match.size,
                  match.predicted < 0 ? "" : domains.levels[match.predicted], match.f1,
                  match.precision, match.recall);
    }
  }
  Evaluation evaluation{rows.finish(), classes.finish()};
  for (std::size_t at = 0; at < kScoreNames.size(); ++at) {
    std::vector<double> column(overall);
    for (std::size_t sample = 0; sample < overall; ++sample) {
      column[sample] = scored[sample].agreement.scored > 0 ? scored[sample].scores[at] : kNoValue;
    }
    column.push_back(mean_of_defined(column));
    column.push_back(scored[overall].scores[at]);
    evaluation.scores.set(kScoreNames[at], std::move(column));
  }
  return evaluation;
}

}  // namespace parcella
