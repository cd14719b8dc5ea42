#include "methods/sgae/labels.hpp"

#include <cmath>
#include <tuple>

#include "methods/sgae/tuning.hpp"
#include "parcella/cluster/cleanup.hpp"
#include "parcella/cluster/consensus.hpp"
#include "parcella/cluster/exact_count.hpp"
#include "parcella/cluster/kmeans.hpp"
#include "parcella/cluster/mixture.hpp"
#include "parcella/cluster/sketch.hpp"
#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/diffusion.hpp"
#include "parcella/graph/neighbors.hpp"

namespace parcella::autoencoder {
namespace {

Graph neighbor_graph(const Matrix<float>& embedding, Seed seed) {
  constexpr std::size_t kNeighbors = kTuning.leiden_neighbors;
  const Neighbors nearest = feature_neighbors(embedding, kNeighbors, seed);
  return Graph::from_edges(embedding.rows(), neighbor_edges(nearest, kNeighbors));
}

/// The fits take turns with each setting.
template <class Settings>
auto in_turn(const Settings& settings, std::size_t fit) {
  return settings[fit % settings.size()];
}

/// One of several differing fits: a Gaussian per domain.
std::vector<Index> fit_domains(const Matrix<float>& rows, const Sketch& sketch, std::size_t count,
                               std::size_t fit, Random random) {
  const Sketch drawn =
      draw(sketch, std::max(kTuning.domain_fit_rows, kTuning.fit_rows_per_group * count), random);
  const MergingOptions options{.ridge = in_turn(kTuning.ridges, fit),
                               .entropy_weight = in_turn(kTuning.entropy_weights, fit),
                               .seed = random()};
  const auto mixtures =
      fit_by_merging(take_rows(rows, drawn.rows), drawn.weights, {&count, 1}, options);
  return likeliest_components(mixtures.front(), rows);
}

/// Each component's group, by single linkage on the Mahalanobis distances between the means.
std::vector<Index> chain_components(const Mixture& mixture, std::size_t count) {
  const auto distances = squared_distances(mixture);
  std::vector<std::tuple<double, std::size_t, std::size_t>> links;
  for (std::size_t a = 0; a < distances.rows(); ++a) {
    for (std::size_t b = 0; b < a; ++b) links.emplace_back(distances(a, b), a, b);
  }
  std::sort(links.begin(), links.end());
  std::vector<Index> groups = first_indices(distances.rows());
  std::size_t left = groups.size();
  for (const auto& [distance, a, b] : links) {
    if (left <= count) break;
    const Index dropped = groups[a];
    const Index kept = groups[b];
    std::replace(groups.begin(), groups.end(), dropped, kept);
    left -= dropped == kept ? 0 : 1;
  }
  number_by_size(groups);
  return groups;
}

/// One of several differing fits: a chain of Gaussians per cell type. A common type is a continuum
/// of states, which one Gaussian each would cut up at the cost of the rare types.
std::vector<Index> fit_cell_types(const Matrix<float>& rows, std::size_t count, std::size_t fit,
                                  Random random) {
  const std::size_t states = std::min(rows.rows(), count * in_turn(kTuning.states_per_type, fit));
  const MixtureResult found = fit_mixture(
      rows, states,
      {.starts = 1,
       .max_iterations = kTuning.state_iterations,
       .ridge = in_turn(kTuning.ridges, fit),
       .sample_size = std::max(kTuning.type_fit_rows, kTuning.fit_rows_per_group * count),
       .seed = random()});
  return take(chain_components(found.model, count), found.labels);
}

/// A Gaussian per group on which the fits agree. For domains they look at several scales, and the
/// Gaussians are those of the middle one.
std::vector<Index> cluster_by_mixture(const Matrix<float>& embedding, std::size_t count,
                                      const Labelling& how, Seed seed) {
  Random random(seed);
  const Sketch sketch = draw(whole_sketch(embedding), kTuning.sketch_rows, random);
  const double most_rounds =
      how.aim == Aim::domains ? static_cast<double>(embedding.rows()) / kTuning.cells_per_round : 0;
  constexpr std::size_t kMiddle = kTuning.scales.size() / 2;
  std::vector<Matrix<float>> sketched;
  Matrix<float> middle;
  parcella::Diffusion diffusion(how.spatial, embedding);
  for (const double scale : kTuning.scales) {
    const auto& smoothed =
        diffusion.after(static_cast<int>(std::min(scale * how.reach, most_rounds)));
    if (sketched.size() == kMiddle) middle = smoothed;
    sketched.push_back(take_rows(smoothed, sketch.rows));
  }

  std::vector<std::vector<Index>> opinions(kTuning.fits);
  parallel_for(opinions.size(), [&](std::size_t fit) {
    const Random own(seed, 1 + fit);
    const Matrix<float>& rows = sketched[fit * sketched.size() / opinions.size()];
    opinions[fit] = how.aim == Aim::domains ? fit_domains(rows, sketch, count, fit, own)
                                            : fit_cell_types(rows, count, fit, own);
  });
  const auto least = static_cast<double>(crumb_size(embedding.rows(), kTuning.crumb_share));
  const std::vector<Index> agreed =
      find_consensus(opinions, sketch.weights, count, least, seed).labels;

  std::vector<Index> labels =
      likeliest_components(mixture_of_labels(sketched[kMiddle], sketch.weights, agreed), middle);
  std::vector<Index> renumbered = labels;
  if (number_by_size(renumbered) < count) {  // A component won no cell.
    for (std::size_t i = 0; i < agreed.size(); ++i) labels[sketch.rows[i]] = agreed[i];
  }
  return labels;
}

}  // namespace

std::vector<Index> cluster(const Matrix<float>& embedding, std::size_t count, const Labelling& how,
                           Seed seed) {
  if (count == 1) return std::vector<Index>(embedding.rows());
  if (how.clustering == Clustering::kmeans) {
    return kmeans(embedding, count, {.seed = seed}).labels;
  }
  if (how.clustering == Clustering::leiden) {
    return leiden_with_count(neighbor_graph(embedding, seed), count, Objective::modularity, seed)
        .labels;
  }
  return cluster_by_mixture(embedding, count, how, seed);
}

std::size_t count_communities(const Matrix<float>& embedding, Seed seed) {
  const Matrix<float> rows =
      take_rows(embedding, Random(seed).sample(embedding.rows(), kTuning.sketch_rows));
  std::vector<Index> labels =
      leiden(neighbor_graph(rows, seed), {.objective = Objective::modularity, .seed = seed}).labels;
  drop_small(labels, crumb_size(rows.rows(), kTuning.crumb_share));
  return std::clamp<std::size_t>(number_by_size(labels), 1, kMostMixtureGroups);
}

Matrix<float> soft_assignments(const Matrix<float>& embedding, std::span<const Index> labels) {
  return posteriors(mixture_of_labels(embedding, {}, labels), embedding);
}

double effective_rank(const Matrix<float>& embedding) {
  double sum = 0;
  double weighted_logs = 0;
  for (const double variance : symmetric_eigen(covariance(embedding)).values) {
    if (variance <= 0) continue;
    const double singular = std::sqrt(variance);
    sum += singular;
    weighted_logs += singular * std::log(singular);
  }
  return sum > 0 ? sum * std::exp(-weighted_logs / sum) : 0;
}

}  // namespace parcella::autoencoder
