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

/// What the scores are made from.
struct Tally {
  PairCounts pairs;
  LabelAutocorrelation domain_edges;
  LabelAutocorrelation truth_edges;

  void add(const std::vector<Index>& truth, const std::vector<Index>& domains, const Graph& spatial,
           std::span<const Index> cells) {
    for (const auto& [labels, count] : count_pairs(take(truth, cells), take(domains, cells))) {
      pairs[labels] += count;
    }
    domain_edges.add(spatial, cells, domains);
    truth_edges.add(spatial, cells, truth);
  }

  Scored score() const {
    const Agreement a = agreement(pairs);
    std::vector<double> f1;
    f1.reserve(a.classes.size());
    for (const ClassMatch& match : a.classes) f1.push_back(match.f1);
    return {a,
            {a.ari, a.rand_index, a.nmi, a.ami, a.fowlkes_mallows, a.homogeneity, a.completeness,
             a.v_measure, mean_of_defined(f1), mean_of_defined(domain_edges.values()),
             mean_of_defined(truth_edges.values())}};
  }
};

}  // namespace

struct Evaluator::State {
  std::vector<std::string> classes;
  std::vector<std::string> domains;
  std::vector<std::string> samples;
  std::vector<Scored> scored;  ///< Per sample.
  Tally overall;
};

Evaluator::Evaluator() : state_(std::make_unique<State>()) {}

Evaluator::~Evaluator() = default;

void Evaluator::add(const Categorical& truth, const Categorical& domains,
                    const Categorical& samples, const Graph& spatial) {
  if (truth.size() != samples.size() || domains.size() != samples.size()) {
    fail("the truth, the domains and the samples differ in length; give one of each per cell");
  }
  state_->classes = truth.levels;
  state_->domains = domains.levels;
  const auto groups = rows_by_level(samples);
  const std::size_t first = state_->samples.size();
  state_->samples.insert(state_->samples.end(), samples.levels.begin(), samples.levels.end());
  state_->scored.resize(state_->samples.size());
  parallel_for(groups.size(), [&](std::size_t group) {
    Tally own;
    own.add(truth.codes, domains.codes, spatial, groups[group]);
    state_->scored[first + group] = own.score();
  });
  state_->overall.add(truth.codes, domains.codes, spatial, first_indices(samples.size()));
}

Evaluation Evaluator::finish() const {
  std::vector<Scored> scored = state_->scored;
  const std::size_t overall = scored.size();
  scored.push_back(state_->overall.score());
  const std::size_t total = scored[overall].agreement.scored;
  if (total == 0) fail("the truth column is empty, so nothing can be scored; name another");

  TidyRows<Text, Text, Count> rows({"scope", "sample", "n_cells"});
  TidyRows<Text, Text, Text, Count, Text, double, double, double> classes(
      {"scope", "sample", "class", "n_cells", "best_domain", "f1", "precision", "recall"});
  for (std::size_t group = 0; group <= overall; ++group) {
    const Text scope = group == overall ? "overall" : "sample";
    const Text sample = group == overall ? "" : state_->samples[group];
    if (group == overall) rows.add("mean", "", total);
    rows.add(scope, sample, scored[group].agreement.scored);
    for (const ClassMatch& match : scored[group].agreement.classes) {
      classes.add(scope, sample, state_->classes[match.truth], match.size,
                  match.predicted < 0 ? "" : state_->domains[match.predicted], match.f1,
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

Evaluation evaluate(const Categorical& truth, const Categorical& domains,
                    const Categorical& samples, const Graph& spatial) {
  Evaluator evaluator;
  evaluator.add(truth, domains, samples, spatial);
  return evaluator.finish();
}

}  // namespace parcella
