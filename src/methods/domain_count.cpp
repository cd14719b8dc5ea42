#include "methods/domain_count.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "parcella/cluster/mixture.hpp"
#include "parcella/cluster/sketch.hpp"
#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/scale.hpp"

namespace parcella {
namespace {

constexpr std::size_t kMostCandidates = 24;
constexpr std::size_t kMostHidden = 30'000;
constexpr std::size_t kTrials = 8;
constexpr double kRidge = 1e-2;

double log_volume(const Matrix<double>& covariance) {
  const auto root = cholesky(covariance);
  double sum = 0;
  for (std::size_t j = 0; j < root.rows(); ++j) sum += std::log(root(j, j));
  return sum;
}

/// For each count from 1, the nats per cell that a label made from its surroundings says about it.
std::vector<double> held_out_information(const HiddenCells& hidden, const Sketch& sketch,
                                         const std::vector<std::size_t>& counts, Random random) {
  const Sketch drawn = draw(sketch, 3072, random);
  const auto models = fit_by_merging(take_rows(hidden.predicted, drawn.rows), drawn.weights, counts,
                                     {.seed = random()});
  const PackedMatrix columns(hidden.predicted.view().transposed());
  Matrix<double> total = covariance(hidden.own);
  add_ridge(total, kRidge);
  const auto center = column_means(hidden.own);
  std::vector<double> information;
  for (const Mixture& model : models) {
    const auto labels = Discriminant(model).labels(columns);
    const auto sizes = count_labels(labels);
    const auto means = group_means(hidden.own, labels, sizes.size());
    Matrix<double> within = total;
    for (std::size_t group = 0; group < sizes.size(); ++group) {
      const double share = static_cast<double>(sizes[group]) / static_cast<double>(labels.size());
      for (std::size_t i = 0; i < center.size(); ++i) {
        for (std::size_t j = 0; j < center.size(); ++j) {
          within(i, j) -= share * (means(group, i) - center[i]) * (means(group, j) - center[j]);
        }
      }
    }
    information.push_back(log_volume(total) - log_volume(within));
  }
  return information;
}

/// The mean over several fits, for each of `counts`.
std::vector<double> mean_information(const HiddenCells& hidden,
                                     const std::vector<std::size_t>& counts, Seed seed) {
  const Sketch sketch = whole_sketch(hidden.predicted);
  std::vector<std::vector<double>> trials(kTrials);
  parallel_for(kTrials, [&](std::size_t trial) {
    trials[trial] = held_out_information(hidden, sketch, counts, Random(seed, 1 + trial));
  });
  // The factors were fitted to these cells too, so even a meaningless domain seems to say this
  // much.
  const double bias =
      2.5 * static_cast<double>(hidden.own.cols()) / static_cast<double>(hidden.own.rows());
  std::vector<double> information(counts.size());
  for (std::size_t k = 1; k < counts.size(); ++k) {
    for (const auto& trial : trials) information[k] += trial[k] / kTrials;
    information[k] -= bias * static_cast<double>(k);
  }
  return information;
}

/// What one more domain must add to the `information` of `count`: a fifth of the mean gain so far,
/// and less at first, so that a small domain counts beside two large ones.
double gain_needed(double information, std::size_t count) {
  constexpr double kLeastGain = 0.01;
  return std::max(kLeastGain,
                  information / static_cast<double>(5 * std::max<std::size_t>(count - 1, 3)));
}

}  // namespace

std::size_t choose_domain_count(const FactorField& field, Seed seed, DomainResult& result,
                                Journal& journal) {
  const auto stage = journal.stage("number of domains");
  HiddenCells hidden = predict_hidden(field.unit, field.graph, field.scale);
  const auto kept = Random(seed).sample(hidden.own.rows(), kMostHidden);
  hidden = {take_rows(hidden.own, kept), take_rows(hidden.predicted, kept)};
  std::vector<std::size_t> counts(std::clamp<std::size_t>(kept.size() / 20, 1, kMostCandidates));
  std::iota(counts.begin(), counts.end(), 1);
  const auto information = mean_information(hidden, counts, seed);
  const bool has_structure = field.unit.autocorrelations.front() > 1.2 * field.unit.chance;

  std::size_t count = 1;
  std::vector<double> gains(counts.size(), NAN);
  std::vector<double> needed = gains;
  for (std::size_t k = 1; k < counts.size(); ++k) {
    gains[k] = information[k] - information[k - 1];
    needed[k] = gain_needed(information[k - 1], k);
    if (has_structure && count == k && gains[k] > needed[k]) ++count;
  }
  std::vector<std::int64_t> is_chosen(counts.size());
  is_chosen[count - 1] = 1;
  Table& evidence = result.tables["k_evidence"];
  evidence.set("k", std::vector<std::int64_t>(counts.begin(), counts.end()));
  evidence.set("score", information);
  evidence.set("gain", std::move(gains));
  evidence.set("gain_needed", std::move(needed));
  evidence.set("chosen", std::move(is_chosen));
  record_chosen_count(count, journal);
  if (count == 1) {
    journal.warn(
        "a cell's surroundings say too little about it to tell domains apart; check the "
        "coordinates and the features, or give `n_domains`");
  }
  return count;
}

void record_chosen_count(std::size_t count, Journal& journal) {
  journal.record(
      "n_domains", count,
      fmt::format("Domains: {}, chosen from the data (`n_domains` overrides this)", count));
}

}  // namespace parcella
