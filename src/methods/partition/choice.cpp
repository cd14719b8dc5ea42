#include "methods/partition/choice.hpp"

#include <cmath>
#include <optional>

#include "methods/partition/tuning.hpp"
#include "parcella/cluster/cleanup.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/core/table.hpp"

namespace parcella {
namespace {

using Groups = std::vector<Index>;

Index count_of(const Groups& groups) {
  return std::ranges::max(groups) + 1;
}

bool reaches(const DomainEvidence& evidence, const PartitionTuning::Bar& bar) {
  return evidence.coherence >= bar.coherence && evidence.stability >= bar.stability &&
         evidence.separation >= bar.separation && evidence.contrast >= bar.contrast;
}

bool is_clear(const DomainEvidence& evidence) {
  return reaches(evidence, kTuning.clear) && evidence.contrast_with_mix >= kTuning.clear.contrast;
}

bool is_weak(const DomainEvidence& evidence) {
  const bool is_rim = evidence.coherence < kTuning.clear.coherence &&
                      evidence.contrast_with_mix < kTuning.rim_contrast;
  return is_rim || !reaches(evidence, kTuning.weak);
}

Groups best_cut(const Atoms& atoms, std::span<const Join> joins, std::size_t most, double gain) {
  std::vector<double> scores(most);
  parallel_for(most, [&](std::size_t i) {
    scores[i] = atoms.score(groups_at(joins, i + 1)) / std::pow(gain, i);
  });
  return groups_at(joins, std::ranges::max_element(scores) - scores.begin() + 1);
}

/// The atoms of each branch of the tree that is coherent and stable enough to be a clear
/// structure, the stablest first.
std::vector<std::vector<Index>> find_candidates(const Atoms& atoms, std::span<const Join> joins) {
  auto branches = rows_by_code(first_indices(atoms.size()), atoms.size());
  std::vector<std::pair<double, std::vector<Index>>> ranked;
  for (const Join& join : joins) {
    for (const Index side : {join.kept, join.dropped}) {
      const auto& branch = branches[side];
      if (atoms.weight(branch) < kTuning.least_clear_nodes) continue;
      if (atoms.coherence(branch) < kTuning.clear.coherence) continue;
      const double stability = atoms.stability(branch);
      if (stability >= kTuning.clear.stability) ranked.emplace_back(-stability, branch);
    }
    const auto& dropped = branches[join.dropped];
    branches[join.kept].insert(branches[join.kept].end(), dropped.begin(), dropped.end());
  }
  std::ranges::sort(ranked);
  std::vector<std::vector<Index>> candidates;
  candidates.reserve(ranked.size());
  for (auto& [rank, branch] : ranked) candidates.push_back(std::move(branch));
  return candidates;
}

/// The groups with `branch` as one more, if it is the lesser part of one group, is clear, and
/// leaves more of that group than a rim.
std::optional<Groups> with_structure(const Atoms& atoms, Groups groups,
                                     std::span<const Index> branch) {
  const Index count = count_of(groups);
  const Index host = groups[branch.front()];
  for (const Index atom : branch) {
    if (std::exchange(groups[atom], count) != host) return {};
  }
  if (atoms.weight(rows_by_code(groups, count + 1)[host]) < atoms.weight(branch)) return {};
  if (!is_clear(atoms.evidence(groups, count)) || is_weak(atoms.evidence(groups, host))) return {};
  return groups;
}

void add_clear_structures(const Atoms& atoms, std::span<const Join> joins, Groups& groups) {
  const auto candidates = find_candidates(atoms, joins);
  // Each new domain narrows the spread within the others, by which the next is measured.
  for (Index before = 0; before < count_of(groups);) {
    before = count_of(groups);
    for (const auto& branch : candidates) {
      if (count_of(groups) == static_cast<Index>(kTuning.most_domains)) return;
      if (auto more = with_structure(atoms, groups, branch)) groups = std::move(*more);
    }
  }
}

/// Gives each of the group's atoms to the other group that it is most associated with.
void dissolve(const Atoms& atoms, Groups& groups, Index group) {
  const auto members = rows_by_code(groups, count_of(groups));
  for (const Index atom : members[group]) {
    double most = -1;
    for (Index other = 0; other < std::ssize(members); ++other) {
      if (other == group) continue;
      double association = 0;
      for (const Index b : members[other]) {
        association += atoms.weights()[b] * atoms.association()(atom, b);
      }
      association /= atoms.weight(members[other]);
      if (association <= most) continue;
      most = association;
      groups[atom] = other;
    }
  }
  number_by_size(groups);
}

void dissolve_weak_domains(const Atoms& atoms, Groups& groups, bool must_be_clear) {
  const auto fails = [&](const DomainEvidence& evidence) {
    return must_be_clear ? !is_clear(evidence) : is_weak(evidence);
  };
  while (count_of(groups) > 1) {
    const auto all = atoms.evidence_of_each(groups);
    const auto weakest = std::ranges::min_element(all, {}, [&](const DomainEvidence& evidence) {
      return std::pair(!fails(evidence), evidence.coherence * evidence.stability);
    });
    if (!fails(*weakest)) return;
    dissolve(atoms, groups, static_cast<Index>(weakest - all.begin()));
  }
}

}  // namespace

double gain_needed(const FactorField& field) {
  return std::exp(kTuning.nodes_per_domain / static_cast<double>(field.graph.size()));
}

ChosenDomains choose_domains(const FactorField& field, const Atoms& atoms, std::size_t most,
                             bool must_be_clear) {
  LinkOptions options{
      .size_exponent = kTuning.size_exponent,
      .least_weight = static_cast<double>(crumb_size(field.graph.size(), kTuning.crumb_share))};
  const auto joins = link_by_average(atoms.association(), atoms.weights(), options);
  const bool has_structure =
      field.unit.autocorrelations.front() > kTuning.least_structure * field.unit.chance;
  Groups groups(atoms.size());
  if (has_structure) {
    groups = best_cut(atoms, joins, std::min(most, atoms.size()), gain_needed(field));
    dissolve_weak_domains(atoms, groups, must_be_clear);
  }
  add_clear_structures(atoms, joins, groups);
  dissolve_weak_domains(atoms, groups, must_be_clear);
  options.families = groups;
  return {static_cast<std::size_t>(count_of(groups)),
          link_by_average(atoms.association(), atoms.weights(), options)};
}

}  // namespace parcella
