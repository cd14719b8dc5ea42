#include "methods/partition/labelling.hpp"

#include <cmath>

#include "methods/partition/tuning.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

/// The last joins of a tree of atoms, as a tree of the leaves that the earlier ones made.
std::vector<Join> joins_above(std::span<const Join> joins, std::span<const Index> leaves,
                              std::size_t count) {
  std::vector<Join> above;
  for (const Join& join : joins.last(count - 1)) {
    above.push_back({leaves[join.kept], leaves[join.dropped], join.cost});
  }
  return above;
}

/// The members that vote: those with about as many components as there are domains, and those with
/// about twice as many, or as many as there are leaves.
std::vector<std::size_t> choose_voters(const Ensemble& ensemble, std::size_t count,
                                       std::size_t least_leaves) {
  const auto ladder = ensemble.ladder();
  const auto rung_of = [&](std::size_t components) {
    return static_cast<std::size_t>(std::ranges::lower_bound(ladder, components) - ladder.begin());
  };
  const std::size_t coarse = std::min(rung_of(count), ladder.size() - 2);
  const std::size_t fine = std::min(std::max(coarse + 2, rung_of(least_leaves)), ladder.size() - 1);
  std::vector<std::size_t> voters;
  for (const std::size_t rung : {coarse, fine}) {
    for (std::size_t fit = 0; fit < ensemble.fits(); ++fit) {
      voters.push_back(rung * ensemble.fits() + fit);
    }
  }
  return voters;
}

/// Leaves × domains: the share of each domain's weight that each leaf holds.
Matrix<float> leaf_shares(std::span<const Index> domains, std::span<const double> leaf_weights) {
  const std::vector<float> weights(leaf_weights.begin(), leaf_weights.end());
  return label_shares(first_indices(domains.size()), domains.size(), domains, weights);
}

/// Of the `candidates`, the group whose mean labels are nearest to a node's. `within` is each
/// group's association with itself.
Index nearest_group(std::span<const float> association, std::span<const float> within,
                    std::span<const Index> candidates) {
  return std::ranges::max(candidates, {},
                          [&](Index group) { return 2 * association[group] - within[group]; });
}

void add_squares(std::vector<float>& sums, const Matrix<float>& shares, float weight) {
  for (std::size_t label = 0; label < shares.rows(); ++label) {
    for (std::size_t group = 0; group < shares.cols(); ++group) {
      sums[group] += weight * shares(label, group) * shares(label, group);
    }
  }
}

/// A leaf that won no node takes back its nodes in the sketch, so that every count stays exact.
void restore_lost_leaves(std::vector<Index>& leaves, std::size_t count, const Sketch& sketch,
                         std::span<const Index> sketch_leaves) {
  while (true) {
    auto sizes = count_labels(leaves);
    sizes.resize(count);
    if (std::ranges::find(sizes, 0) == sizes.end()) return;
    for (std::size_t i = 0; i < sketch.rows.size(); ++i) {
      if (sizes[sketch_leaves[i]] == 0) leaves[sketch.rows[i]] = sketch_leaves[i];
    }
  }
}

}  // namespace

Labelling label_field(const Survey& survey, std::size_t count, std::size_t least_leaves,
                      Journal& journal) {
  const Ensemble& ensemble = survey.ensemble();
  const std::size_t leaf_count =
      std::min(std::max(fine_count(count), least_leaves), survey.atoms().size());
  Labelling result{.leaf_of_atoms = groups_at(survey.joins(), leaf_count)};
  result.joins = joins_above(survey.joins(), result.leaf_of_atoms, leaf_count);
  const auto sketch_leaves = take(result.leaf_of_atoms, survey.atoms().of_rows());
  const auto domain_of_leaves = groups_at(result.joins, count);
  const auto to_domains =
      leaf_shares(domain_of_leaves, group_weights(sketch_leaves, ensemble.sketch().weights));

  const auto voters = choose_voters(ensemble, count, least_leaves);
  const float vote = 1 / static_cast<float>(voters.size());
  std::vector<Matrix<float>> votes(ensemble.members().size());
  std::vector<float> within_leaves(leaf_count);
  std::vector<float> within_domains(count);
  for (const std::size_t m : voters) {
    votes[m] = ensemble.shares(m, sketch_leaves);
    add_squares(within_leaves, votes[m], vote);
    add_squares(within_domains, multiply(votes[m], to_domains), vote);
    for (float& share : votes[m].flat()) share *= vote;
  }
  const Matrix<float> with_leaves = ensemble.tally(votes, leaf_count, journal);
  result.association = multiply(with_leaves, to_domains);

  const auto domains = first_indices(count);
  const auto leaves_of_domains = rows_by_code(domain_of_leaves, count);
  result.leaves.resize(with_leaves.rows());
  parallel_for(
      with_leaves.rows(),
      [&](std::size_t node) {
        const Index domain = nearest_group(result.association.row(node), within_domains, domains);
        result.leaves[node] =
            nearest_group(with_leaves.row(node), within_leaves, leaves_of_domains[domain]);
      },
      kCellBlock);
  restore_lost_leaves(result.leaves, leaf_count, ensemble.sketch(), sketch_leaves);
  return result;
}

void to_probabilities(std::span<float> association, Index domain, float interior) {
  const float odds = std::exp(kTuning.intercept + kTuning.interior_slope * interior +
                              kTuning.association_slope * association[domain]);
  for (float& value : association) value += 1e-6F;
  association[domain] = 0;
  float others = 0;
  for (const float value : association) others += value;
  // The other domains share what is left by their association, and none may overtake this one.
  association[domain] = std::max({odds * others, 1.001F * std::ranges::max(association), 1e-12F});
  const float total = others + association[domain];
  for (float& value : association) value /= total;
}

}  // namespace parcella
