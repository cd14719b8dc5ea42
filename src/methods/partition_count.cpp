#include "methods/partition_count.hpp"

#include <cmath>
#include <numeric>

#include "parcella/cluster/sketch.hpp"
#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/scale.hpp"

namespace parcella {
namespace {

constexpr std::size_t kMostCandidates = 24;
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
  std::vector<double> information;
  for (const Mixture& model : models) {
    const auto labels = Discriminant(model).labels(columns);
    const auto sizes = count_labels(labels);
    const auto means = group_means(hidden.own, labels, sizes.size());
    const auto center = column_means(hidden.own);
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

}  // namespace

CountChoice choose_domain_count(const FactorField& field, Seed seed) {
  Random random(seed);
  HiddenCells hidden =
      predict_hidden(field.unit, field.graph, static_cast<int>(std::ceil(1 * field.scale)));
  const Sketch kept = {.rows = random.sample(hidden.own.rows(), 30'000)};
  hidden = {take_rows(hidden.own, kept.rows), take_rows(hidden.predicted, kept.rows)};
  const Sketch sketch = whole_sketch(hidden.predicted);
  std::vector<std::size_t> counts(
      std::clamp<std::size_t>(hidden.own.rows() / 20, 1, kMostCandidates));
  std::iota(counts.begin(), counts.end(), 1);
  std::vector<std::vector<double>> trials(kTrials);
  parallel_for(kTrials, [&](std::size_t trial) {
    trials[trial] = held_out_information(hidden, sketch, counts, Random(seed, 1 + trial));
  });
  std::vector<double> information(counts.size());
  for (const auto& trial : trials) {
    for (std::size_t k = 0; k < counts.size(); ++k) information[k] += trial[k] / kTrials;
  }
  const double most = *std::max_element(information.begin(), information.end());
  const auto cells = static_cast<double>(hidden.own.rows());
  const double price = std::max(0.03 * most, static_cast<double>(hidden.own.cols()) / cells);
  std::vector<double> scores;
  for (std::size_t k = 0; k < counts.size(); ++k)
    scores.push_back(information[k] - price * static_cast<double>(k));
  CountChoice choice{.count =
                         counts[std::max_element(scores.begin(), scores.end()) - scores.begin()]};
  if (field.unit.autocorrelations.front() < 1.2 * field.unit.chance) choice.count = 1;
  choice.evidence.set("k", std::vector<std::int64_t>(counts.begin(), counts.end()));
  choice.evidence.set("information", std::move(information));
  choice.evidence.set("score", std::move(scores));
  return choice;
}

}  // namespace parcella
