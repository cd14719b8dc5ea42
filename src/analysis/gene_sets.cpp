#include "parcella/analysis/gene_sets.hpp"

#include <cmath>
#include <ranges>
#include <unordered_map>

#include "analysis/tidy.hpp"
#include "parcella/analysis/significance.hpp"
#include "parcella/core/error.hpp"

namespace parcella {
namespace {

/// The features of each set, each once.
std::vector<std::vector<Index>> find_members(const Dataset& dataset, const GeneSets& sets) {
  std::unordered_map<std::string, Index> exact;
  std::unordered_map<std::string, Index> in_any_case;
  for (const Names* names : {&dataset.feature_names, &dataset.feature_aliases}) {
    for (const auto [feature, name] : std::views::enumerate(*names)) {
      exact.emplace(name, feature);
      in_any_case.emplace(lower_case(name), feature);
    }
  }
  std::vector<std::vector<Index>> members;
  for (const auto& [name, genes] : sets) {
    auto& own = members.emplace_back();
    for (const std::string& gene : genes) {
      if (const auto same = exact.find(gene); same != exact.end()) {
        own.push_back(same->second);
      } else if (const auto like = in_any_case.find(lower_case(gene)); like != in_any_case.end()) {
        own.push_back(like->second);
      }
    }
    std::ranges::sort(own);
    own.erase(std::ranges::unique(own).begin(), own.end());
  }
  return members;
}

/// One domain's features, ranked by their level.
class Ranking {
 public:
  explicit Ranking(std::vector<double> levels)
      : levels_(std::move(levels)), ranks_(levels_.size()) {
    auto order = first_indices(levels_.size());
    std::erase_if(order, [&](Index feature) { return std::isnan(levels_[feature]); });
    std::ranges::sort(order, {}, [&](Index feature) { return levels_[feature]; });
    count_ = static_cast<double>(order.size());
    double below = 0;
    for (const auto ties :
         order | std::views::chunk_by([&](Index a, Index b) { return levels_[a] == levels_[b]; })) {
      const auto size = static_cast<double>(ties.size());
      const double rank = below + (size - count_) / 2;
      for (const Index feature : ties) ranks_[feature] = rank;
      squares_ += size * rank * rank;
      below += size;
    }
  }

  struct Score {
    Count genes = 0;
    double mean = 0;
    double auc = 0;
    double p_value = 0;
  };

  Score score(std::span<const Index> members) const {
    Count genes = 0;
    double sum = 0;
    double excess = 0;
    for (const Index feature : members) {
      if (std::isnan(levels_[feature])) continue;
      ++genes;
      sum += levels_[feature];
      excess += ranks_[feature];
    }
    const double pairs = genes * (count_ - genes);
    const double variance = ratio(pairs * squares_, count_ * (count_ - 1));
    return {genes, ratio(sum, genes), 0.5 + ratio(excess, pairs),
            normal_p_value(ratio(excess, std::sqrt(variance)))};
  }

 private:
  std::vector<double> levels_;
  std::vector<double> ranks_;  ///< Less their mean.
  double count_ = 0;
  double squares_ = 0;
};

}  // namespace

Table score_gene_sets(const Dataset& dataset, const Table& markers, const GeneSets& sets,
                      Journal& journal) {
  const auto members = find_members(dataset, sets);
  Names unmatched;
  std::vector<Index> matched;
  for (Index set = 0; set < std::ssize(sets); ++set) {
    members[set].empty() ? unmatched.push_back(sets[set].first) : matched.push_back(set);
  }
  if (matched.empty()) {
    fail("no gene of any set is among the features ({}); use sets that name genes in the same way",
         list_names(dataset.feature_names, 4));
  }
  if (!unmatched.empty()) {
    journal.warn(
        fmt::format("these gene sets are left out, as none of their genes was measured: {}",
                    list_names(unmatched)));
  }
  const auto& domains = std::get<Categorical>(markers.at("domain"));
  const auto& features = std::get<Categorical>(markers.at("feature"));
  const auto mean_z = numbers_of(markers, "mean_z");
  TidyRows<Text, Text, Count, double, double, double, double> rows(
      {"domain", "gene_set", "n_genes", "score", "auc", "p_value", "p_adjusted"});
  for (const auto& own : rows_by_level(domains)) {
    if (own.empty()) continue;
    std::vector<double> levels(features.levels.size());
    for (const Index row : own) levels[features.codes[row]] = mean_z[row];
    const Ranking ranking(std::move(levels));
    std::vector<Ranking::Score> scores;
    std::vector<double> p_values;
    for (const Index set : matched)
      p_values.push_back(scores.emplace_back(ranking.score(members[set])).p_value);
    const auto adjusted = adjust_p_values(p_values);
    auto order = first_indices(scores.size());
    std::ranges::stable_sort(order, std::greater(),
                             [&](Index at) { return std::fmax(scores[at].mean, -INFINITY); });
    for (const Index at : order) {
      const auto [genes, mean, auc, p_value] = scores[at];
      rows.add(domains.levels[domains.codes[own[0]]], sets[matched[at]].first, genes, mean, auc,
               p_value, adjusted[at]);
    }
  }
  return rows.finish();
}

}  // namespace parcella
