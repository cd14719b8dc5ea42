#include "parcella/cluster/consensus.hpp"

#include <cmath>

#include "parcella/cluster/kmeans.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

/// Of two pairs that are about as alike, the lighter merges first. Without this, a few cells on
/// which the members disagree would outlast a real layer.
constexpr double kSizeExponent = 0.22;

using Members = std::vector<std::vector<Index>>;

/// Small groups of rows that the members treat alike: k-means on a random projection of the labels.
std::vector<Index> find_atoms(const Members& members, std::size_t labels, std::size_t count,
                              Seed seed) {
  constexpr std::size_t kWidth = 64;
  Matrix<float> projected(members.front().size(), kWidth);
  std::vector<Matrix<float>> signs(members.size(), Matrix<float>(labels, kWidth));
  Random random(seed);
  for (auto& member : signs) {
    for (float& sign : member.flat()) sign = random.below(2) == 0 ? -1 : 1;
  }
  parallel_blocks(projected.rows(), 256, [&](std::size_t begin, std::size_t end) {
    for (std::size_t m = 0; m < members.size(); ++m) {
      add_votes(signs[m], std::span(members[m]).subspan(begin),
                projected.view().slice_rows(begin, end));
    }
  });
  return kmeans(projected, count, {.starts = 1, .max_iterations = 10, .seed = seed}).labels;
}

std::vector<double> group_weights(std::span<const Index> groups, std::span<const float> weights,
                                  std::size_t count) {
  std::vector<double> sums(count);
  for (std::size_t i = 0; i < groups.size(); ++i) sums[groups[i]] += weights[i];
  return sums;
}

/// (Members × labels) × groups: the share of each group's weight that has each label.
Matrix<float> label_shares(const Members& members, std::size_t labels,
                           std::span<const Index> groups, std::span<const float> weights,
                           std::span<const double> totals) {
  Matrix<float> shares(members.size() * labels, totals.size());
  std::vector<float> parts(groups.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    parts[i] = static_cast<float>(weights[i] / totals[groups[i]]);
  }
  parallel_for(members.size(), [&](std::size_t m) {
    for (std::size_t i = 0; i < groups.size(); ++i)
      shares(m * labels + members[m][i], groups[i]) += parts[i];
  });
  return shares;
}

/// Each atom's group, numbered from 0.
std::vector<Index> link_by_average(Matrix<double> association, std::vector<double> weights,
                                   std::size_t count, double least_weight) {
  auto groups = first_indices(weights.size());
  auto alive = groups;
  Matrix<double> costs(weights.size(), weights.size());
  const auto update_costs = [&](Index a) {
    for (const Index b : alive) {
      const double cosine = association(a, b) / std::sqrt(association(a, a) * association(b, b));
      const double size = weights[a] * weights[b] / (weights[a] + weights[b]);
      costs(a, b) = costs(b, a) = (1 - cosine) * std::pow(size, kSizeExponent);
    }
  };
  for (const Index atom : alive) update_costs(atom);
  while (alive.size() > count) {
    const Index lightest = *std::min_element(
        alive.begin(), alive.end(), [&](Index a, Index b) { return weights[a] < weights[b]; });
    std::tuple<double, Index, Index> best{INFINITY, 0, 0};
    for (const Index a : weights[lightest] < least_weight ? std::vector{lightest} : alive) {
      for (const Index b : alive) {
        if (a != b) best = std::min(best, {costs(a, b), a, b});
      }
    }
    const auto [cost, dropped, kept] = best;
    const double share = weights[dropped] / (weights[dropped] + weights[kept]);
    const double with_dropped =
        std::lerp(association(kept, dropped), association(dropped, dropped), share);
    for (const Index other : alive) {
      association(other, kept) = association(kept, other) =
          std::lerp(association(kept, other), association(dropped, other), share);
    }
    association(kept, kept) = std::lerp(association(kept, kept), with_dropped, share);
    weights[kept] += weights[dropped];
    std::replace(groups.begin(), groups.end(), dropped, kept);
    std::erase(alive, dropped);
    update_costs(kept);
  }
  number_by_size(groups);
  return groups;
}

}  // namespace

void add_votes(const Matrix<float>& votes, std::span<const Index> labels, MatrixView<float> sums) {
  for (std::size_t i = 0; i < sums.rows; ++i) {
    float* __restrict sum = &sums(i, 0);
    const float* __restrict vote = votes.row(labels[i]).data();
    for (std::size_t j = 0; j < sums.cols; ++j) sum[j] += vote[j];
  }
}

Consensus find_consensus(const Members& members, std::span<const float> weights, std::size_t count,
                         double least_weight, Seed seed) {
  const std::size_t atom_count = std::min(weights.size(), 6 * count + 16);
  const auto atoms = find_atoms(members, count, atom_count, seed);
  const auto atom_weights = group_weights(atoms, weights, atom_count);
  const auto atom_shares = label_shares(members, count, atoms, weights, atom_weights);
  const auto groups =
      link_by_average(cross_product(atom_shares, atom_shares), atom_weights, count, least_weight);

  Consensus consensus{.labels = take(groups, atoms), .cohesion = std::vector<float>(count)};
  auto shares = label_shares(members, count, consensus.labels, weights,
                             group_weights(consensus.labels, weights, count));
  for (std::size_t row = 0; row < shares.rows(); ++row) {
    for (std::size_t group = 0; group < count; ++group) {
      const float share = shares(row, group);
      shares(row, group) /= static_cast<float>(members.size());
      consensus.cohesion[group] += share * shares(row, group);
    }
  }
  for (std::size_t m = 0; m < members.size(); ++m) {
    consensus.votes.emplace_back(shares.view().slice_rows(m * count, (m + 1) * count));
  }
  return consensus;
}

}  // namespace parcella
