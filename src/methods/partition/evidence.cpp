#include "methods/partition/evidence.hpp"

#include <cmath>
#include <numeric>

#include "methods/partition/tuning.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/table.hpp"

namespace parcella {
namespace {

/// Each row spreads its weight over its neighbours in the sketch.
Matrix<double> edges_between_atoms(const Graph& graph, std::span<const Index> atoms,
                                   std::span<const float> weights, std::size_t count) {
  Matrix<double> edges(count, count);
  double total = 0;
  for (std::size_t row = 0; row < graph.size(); ++row) {
    for (const Index other : graph.neighbors(row)) {
      const double weight = weights[row] / static_cast<double>(graph.degree(row));
      edges(atoms[row], atoms[other]) += weight;
      edges(atoms[other], atoms[row]) += weight;
      total += 2 * weight;
    }
  }
  for (double& value : edges.flat()) value /= std::max(total, 1e-30);
  return edges;
}

double sum(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

double distance_to_nearest(const Matrix<double>& squared_distances, Index group) {
  double least = INFINITY;
  for (Index other = 0; other < static_cast<Index>(squared_distances.rows()); ++other) {
    if (other != group) least = std::min(least, squared_distances(group, other));
  }
  return std::sqrt(least);
}

/// From `point` to the segment between `a` and `b`.
double distance_to_segment(const Matrix<double>& squared_distances, Index point, Index a, Index b) {
  const double length = std::max(squared_distances(a, b), 1e-30);
  const double along = (squared_distances(point, a) + length - squared_distances(point, b)) / 2;
  const double t = std::clamp(along / length, 0.0, 1.0);
  return std::sqrt(std::max(squared_distances(point, a) - 2 * t * along + t * t * length, 0.0));
}

}  // namespace

Atoms::Atoms(const FactorField& field, const Ensemble& ensemble, const Matrix<float>& embedding,
             std::size_t count, Seed seed)
    : fits_(ensemble.fits()),
      factors_(static_cast<double>(field.unit.autocorrelations.size())),
      patches_(static_cast<double>(field.graph.size()) /
               (kTuning.nodes_averaged_per_round * embedding_rounds(field))),
      shares_(ensemble.members().size()),
      label_sizes_(ensemble.members().size()) {
  constexpr std::size_t kFinestRungs = 3;
  const Sketch& sketch = ensemble.sketch();
  of_rows_ = find_atoms(std::span(ensemble.members()).last(kFinestRungs * fits_), count, seed);
  weights_ = group_weights(of_rows_, sketch.weights);
  parallel_for(shares_.size(), [&](std::size_t m) {
    shares_[m] = ensemble.shares(m, of_rows_);
    for (std::size_t label = 0; label < shares_[m].rows(); ++label) {
      label_sizes_[m].push_back(
          std::inner_product(weights_.begin(), weights_.end(), shares_[m].row(label).begin(), 0.0));
    }
  });
  association_ = mean_association(shares_);
  edges_ = edges_between_atoms(subgraph(field.graph, sketch.rows), of_rows_, sketch.weights, count);
  own_ = mixture_of_labels(take_rows(field.unit.scores, sketch.rows), sketch.weights, of_rows_);
  embedded_ = mixture_of_labels(embedding, sketch.weights, of_rows_);
  Random random(seed);
  probes_ = draw(sketch, kTuning.silhouette_rows, random);
  probe_embedding_ = take_rows(embedding, probes_.rows);
}

double Atoms::weight(std::span<const Index> atoms) const {
  return sum(take(weights_, atoms));
}

double Atoms::coherence(std::span<const Index> atoms) const {
  double inside = 0;
  double all = 0;
  for (const Index atom : atoms) {
    all += sum(edges_.row(atom));
    for (const Index other : atoms) inside += edges_(atom, other);
  }
  if (atoms.size() == size()) return 1;
  return 1 - (1 - inside / std::max(all, 1e-30)) / std::max(1 - all, 1e-30);
}

double Atoms::stability(std::span<const Index> atoms) const {
  if (atoms.size() == size()) return 1;
  const double own = weight(atoms);
  std::vector<double> best(fits_);
  for (std::size_t m = 0; m < shares_.size(); ++m) {
    for (std::size_t label = 0; label < shares_[m].rows(); ++label) {
      double both = 0;
      for (const Index atom : atoms) both += weights_[atom] * shares_[m](label, atom);
      best[m % fits_] = std::max(best[m % fits_], both / (own + label_sizes_[m][label] - both));
    }
  }
  return std::min(sum(best) / static_cast<double>(fits_), 1.0);
}

Mixture Atoms::profile(std::span<const Index> groups) const {
  return join_components(own_, groups);
}

Matrix<double> Atoms::edges_between(std::span<const Index> groups) const {
  const std::size_t count = std::ranges::max(groups) + 1;
  Matrix<double> edges(count, count);
  for (std::size_t a = 0; a < size(); ++a) {
    for (std::size_t b = 0; b < size(); ++b) edges(groups[a], groups[b]) += edges_(a, b);
  }
  return edges;
}

/// By the unbiased estimate of a squared Mahalanobis distance.
double Atoms::separation(std::span<const Index> groups, Index group) const {
  const Mixture domains = join_components(embedded_, groups);
  auto distances = squared_distances(domains);
  const double shrinkage = std::max(patches_ - factors_ - 3, 0.0) / std::max(patches_ - 2, 1.0);
  for (std::size_t other = 0; other < distances.cols(); ++other) {
    const double by_chance =
        factors_ / patches_ * (1 / domains.weights[group] + 1 / domains.weights[other]);
    distances(group, other) = std::max(shrinkage * distances(group, other) - by_chance, 0.0);
  }
  return distance_to_nearest(distances, group);
}

DomainEvidence Atoms::evidence(std::span<const Index> groups, Index group) const {
  const Index count = std::ranges::max(groups) + 1;
  if (count == 1) return {};
  const auto atoms = rows_by_code(groups, count)[group];
  const auto own_distances = squared_distances(profile(groups));
  DomainEvidence found{.coherence = coherence(atoms),
                       .stability = stability(atoms),
                       .separation = separation(groups, group),
                       .contrast = distance_to_nearest(own_distances, group)};

  constexpr double kLeastBorderShare = 0.05;
  std::vector<double> borders(count);
  for (const Index atom : atoms) {
    for (std::size_t other = 0; other < size(); ++other) {
      if (groups[other] != group) borders[groups[other]] += edges_(atom, other);
    }
  }
  auto sides = first_indices(count);
  const double least_border = kLeastBorderShare * sum(borders);
  std::erase_if(sides, [&](Index side) { return borders[side] <= least_border; });
  found.contrast_with_mix = found.contrast;
  for (const Index a : sides) {
    for (const Index b : sides) {
      found.contrast_with_mix =
          std::min(found.contrast_with_mix, distance_to_segment(own_distances, group, a, b));
    }
  }
  return found;
}

std::vector<DomainEvidence> Atoms::evidence_of_each(std::span<const Index> groups) const {
  std::vector<DomainEvidence> all(std::ranges::max(groups) + 1);
  parallel_for(all.size(), [&](std::size_t group) {
    all[group] = evidence(groups, static_cast<Index>(group));
  });
  return all;
}

/// In its simplified form, by the distances to the domains' means.
double Atoms::silhouette(std::span<const Index> groups) const {
  const Matrix<float> means = join_components(embedded_, groups).means;
  const Matrix<float> products = multiply(probe_embedding_, means.view().transposed());
  const std::vector<float> origin(means.cols());
  std::vector<float> lengths;
  for (std::size_t g = 0; g < means.rows(); ++g) {
    lengths.push_back(squared_distance(means.row(g), origin));
  }
  double total = 0;
  double weight = 0;
  for (std::size_t i = 0; i < probes_.rows.size(); ++i) {
    const auto group = static_cast<std::size_t>(groups[of_rows_[probes_.rows[i]]]);
    float nearest = INFINITY;
    for (std::size_t g = 0; g < means.rows(); ++g) {
      nearest = std::min(nearest, g == group ? INFINITY : lengths[g] - 2 * products(i, g));
    }
    const float length = squared_distance(probe_embedding_.row(i), origin);
    const float own = std::sqrt(std::max(length + lengths[group] - 2 * products(i, group), 1e-20F));
    const float other = std::sqrt(std::max(length + nearest, 1e-20F));
    total += probes_.weights[i] * (other - own) / std::max(own, other);
    weight += probes_.weights[i];
  }
  return total / weight;
}

double Atoms::score(std::span<const Index> groups) const {
  const auto edges = edges_between(groups);
  if (edges.rows() == 1) return 0;
  double inside = 0;
  double by_chance = 0;
  for (std::size_t g = 0; g < edges.rows(); ++g) {
    inside += edges(g, g);
    by_chance += std::pow(sum(edges.row(g)), 2);
  }
  const double modularity = std::max(inside - by_chance, 0.0);
  const double coherence = modularity / std::max(1 - by_chance, 1e-9);
  return modularity * coherence * std::max(silhouette(groups), 0.0);
}

}  // namespace parcella
