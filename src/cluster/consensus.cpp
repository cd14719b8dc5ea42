#include "parcella/cluster/consensus.hpp"

#include <cmath>

#include "parcella/cluster/kmeans.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

class Agglomeration {
 public:
  Agglomeration(Matrix<double> association, std::vector<double> weights, const LinkOptions& options)
      : association_(std::move(association)),
        weights_(std::move(weights)),
        options_(options),
        alive_(first_indices(weights_.size())),
        costs_(weights_.size(), weights_.size()) {
    for (const Index item : alive_) update_costs(item);
  }

  Join cheapest() const {
    // Ranked by: joins two families; involves no light group; cost.
    std::tuple<bool, bool, double> least{true, true, INFINITY};
    Join best{alive_[0], alive_[1], INFINITY};
    const auto families = options_.families;
    for (std::size_t i = 0; i < alive_.size(); ++i) {
      const Index a = alive_[i];
      for (const Index b : std::span(alive_).subspan(i + 1)) {
        const std::tuple rank(!families.empty() && families[a] != families[b],
                              std::min(weights_[a], weights_[b]) >= options_.least_weight,
                              costs_(a, b));
        if (rank >= least) continue;
        least = rank;
        best = {a, b, costs_(a, b)};
      }
    }
    return best;
  }

  void apply(const Join& join) {
    const auto [kept, dropped, cost] = join;
    const double share = weights_[dropped] / (weights_[dropped] + weights_[kept]);
    const double with_dropped =
        std::lerp(association_(kept, dropped), association_(dropped, dropped), share);
    for (const Index other : alive_) {
      association_(other, kept) = association_(kept, other) =
          std::lerp(association_(kept, other), association_(dropped, other), share);
    }
    association_(kept, kept) = std::lerp(association_(kept, kept), with_dropped, share);
    weights_[kept] += weights_[dropped];
    std::erase(alive_, dropped);
    update_costs(kept);
  }

  std::size_t size() const { return alive_.size(); }

 private:
  void update_costs(Index a) {
    for (const Index b : alive_) {
      const double cosine = association_(a, b) / std::sqrt(association_(a, a) * association_(b, b));
      const double size = weights_[a] * weights_[b] / (weights_[a] + weights_[b]);
      costs_(a, b) = costs_(b, a) =
          std::max(1 - cosine, 0.0) * std::pow(size, options_.size_exponent);
    }
  }

  Matrix<double> association_;
  std::vector<double> weights_;
  LinkOptions options_;
  std::vector<Index> alive_;
  Matrix<double> costs_;
};

}  // namespace

void add_votes(const Matrix<float>& votes, std::span<const Index> labels, MatrixView<float> sums) {
  for (std::size_t i = 0; i < sums.rows; ++i) {
    float* __restrict sum = &sums(i, 0);
    const float* __restrict vote = votes.row(labels[i]).data();
    for (std::size_t j = 0; j < sums.cols; ++j) sum[j] += vote[j];
  }
}

std::vector<Index> find_atoms(std::span<const std::vector<Index>> members, std::size_t count,
                              Seed seed) {
  constexpr std::size_t kWidth = 64;
  Matrix<float> projected(members.front().size(), kWidth);
  std::vector<Matrix<float>> signs;
  Random random(seed);
  for (const auto& labels : members) {
    for (float& sign : signs.emplace_back(std::ranges::max(labels) + 1, kWidth).flat()) {
      sign = random.below(2) == 0 ? -1 : 1;
    }
  }
  parallel_blocks(projected.rows(), 256, [&](std::size_t begin, std::size_t end) {
    for (std::size_t m = 0; m < members.size(); ++m) {
      add_votes(signs[m], std::span(members[m]).subspan(begin),
                projected.view().slice_rows(begin, end));
    }
  });
  return kmeans(projected, count, {.starts = 1, .max_iterations = 10, .seed = seed}).labels;
}

std::vector<double> group_weights(std::span<const Index> groups, std::span<const float> weights) {
  std::vector<double> sums(std::ranges::max(groups) + 1);
  for (std::size_t i = 0; i < groups.size(); ++i) sums[groups[i]] += weights[i];
  return sums;
}

Matrix<float> label_shares(std::span<const Index> labels, std::size_t count,
                           std::span<const Index> groups, std::span<const float> weights) {
  Matrix<float> shares(count, std::ranges::max(groups) + 1);
  for (std::size_t i = 0; i < groups.size(); ++i) shares(labels[i], groups[i]) += weights[i];
  for (std::size_t group = 0; group < shares.cols(); ++group) {
    float total = 0;
    for (std::size_t label = 0; label < count; ++label) total += shares(label, group);
    for (std::size_t label = 0; label < count; ++label) shares(label, group) /= total;
  }
  return shares;
}

Matrix<double> mean_association(std::span<const Matrix<float>> shares) {
  std::vector<float> values;
  for (const auto& member : shares) {
    values.insert(values.end(), member.flat().begin(), member.flat().end());
  }
  const std::size_t groups = shares.front().cols();
  const FloatView stacked{values.data(), values.size() / groups, groups, groups};
  Matrix<double> association = cross_product(stacked, stacked);
  for (double& value : association.flat()) value /= static_cast<double>(shares.size());
  return association;
}

std::vector<Join> link_by_average(Matrix<double> association, std::vector<double> weights,
                                  const LinkOptions& options) {
  Agglomeration groups(std::move(association), std::move(weights), options);
  std::vector<Join> joins;
  while (groups.size() > 1) groups.apply(joins.emplace_back(groups.cheapest()));
  return joins;
}

std::vector<Index> groups_at(std::span<const Join> joins, std::size_t count) {
  // A group is named by its first item, so a dropped name always points to a lower one.
  auto groups = first_indices(joins.size() + 1);
  for (const Join& join : joins.first(groups.size() - count)) groups[join.dropped] = join.kept;
  Index next = 0;
  for (Index item = 0; item < std::ssize(groups); ++item) {
    groups[item] = groups[item] == item ? next++ : groups[groups[item]];
  }
  return groups;
}

Consensus find_consensus(const Members& members, std::span<const float> weights, std::size_t count,
                         double least_weight, Seed seed) {
  const auto atoms = find_atoms(members, std::min(weights.size(), 6 * count + 16), seed);
  std::vector<Matrix<float>> shares(members.size());
  parallel_for(members.size(),
               [&](std::size_t m) { shares[m] = label_shares(members[m], count, atoms, weights); });
  const auto joins = link_by_average(mean_association(shares), group_weights(atoms, weights),
                                     {.least_weight = least_weight});
  return {take(groups_at(joins, count), atoms)};
}

}  // namespace parcella
