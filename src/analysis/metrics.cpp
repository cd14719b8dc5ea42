#include "parcella/analysis/metrics.hpp"

#include <cmath>

#include "analysis/tidy.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

/// Holds only the pairs of labels that occur. Group 0 is the unassigned rows, and g + 1 label g.
struct Contingency {
  struct Entry {
    Index truth;
    Index group;
    double count;
  };
  std::vector<Entry> entries;  ///< By ascending truth, then group.
  std::vector<double> class_sizes;
  std::vector<double> group_sizes;
  double total = 0;
};

Contingency cross_tabulate(const PairCounts& counts) {
  const auto add = [](std::vector<double>& sizes, std::size_t label, double count) {
    sizes.resize(std::max(sizes.size(), label + 1));
    sizes[label] += count;
  };
  Contingency table;
  for (const auto& [labels, count] : counts) {
    const auto [truth, predicted] = labels;
    table.entries.push_back({truth, predicted + 1, count});
    add(table.class_sizes, truth, count);
    add(table.group_sizes, predicted + 1, count);
    table.total += count;
  }
  return table;
}

/// The pairs of rows that share a label.
struct Pairs {
  double in_both = 0;
  double in_truth = 0;
  double in_prediction = 0;
  double all = 0;

  explicit Pairs(const Contingency& table) : all(among(table.total)) {
    for (const auto& entry : table.entries) in_both += among(entry.count);
    for (const double size : table.class_sizes) in_truth += among(size);
    for (const double size : table.group_sizes) in_prediction += among(size);
  }
  static double among(double count) { return count * (count - 1) / 2; }
  double disputed() const { return in_truth + in_prediction - 2 * in_both; }
  double adjusted_rand() const {
    if (disputed() == 0) return 1;
    const double by_chance = in_truth * in_prediction / all;
    return (in_both - by_chance) / ((in_truth + in_prediction) / 2 - by_chance);
  }
};

double information(double count, double a, double b, double total) {
  return count > 0 ? count / total * std::log(count * total / (a * b)) : 0;
}

double entropy(const std::vector<double>& sizes, double total) {
  double sum = 0;
  for (const double size : sizes) sum += information(size, size, size, total);
  return sum;
}

/// Over the hypergeometric overlap of two groups, walking out from its mode until nothing is left.
double expected_information(double a, double b, double total) {
  constexpr double kNegligible = 1e-18;
  const double mode = std::floor((a + 1) * (b + 1) / (total + 2));
  const double outside = total - a - b;
  double weights = 1;
  double sum = information(mode, a, b, total);
  for (const double step : {1.0, -1.0}) {
    double count = mode;
    double weight = 1;
    while (weight > kNegligible) {
      weight *= step > 0 ? (a - count) * (b - count) / ((count + 1) * (outside + count + 1))
                         : count * (outside + count) / ((a - count + 1) * (b - count + 1));
      count += step;
      weights += weight;
      sum += weight * information(count, a, b, total);
    }
  }
  return sum / weights;
}

/// Vinh, Epps and Bailey (2010). Groups of one size have one expectation.
double expected_information(const Contingency& table) {
  const auto tally = [](const std::vector<double>& sizes) {
    std::map<double, double> times;
    for (const double size : sizes) {
      if (size > 0) ++times[size];
    }
    return times;
  };
  const auto groups = tally(table.group_sizes);
  double sum = 0;
  for (const auto& [a, a_times] : tally(table.class_sizes)) {
    check_interrupt();
    for (const auto& [b, b_times] : groups) {
      sum += a_times * b_times * expected_information(a, b, table.total);
    }
  }
  return sum;
}

std::vector<ClassMatch> best_matches(const Contingency& table) {
  std::vector<ClassMatch> matches;
  for (const auto& [truth, group, count] : table.entries) {
    const double size = table.class_sizes[truth];
    const ClassMatch unmatched{truth, static_cast<std::size_t>(size)};
    if (matches.empty() || matches.back().truth != truth) matches.push_back(unmatched);
    const double f1 = 2 * count / (size + table.group_sizes[group]);
    if (group == 0 || f1 <= matches.back().f1) continue;
    matches.back() = {truth,       unmatched.size, group - 1, f1, count / table.group_sizes[group],
                      count / size};
  }
  return matches;
}

}  // namespace

PairCounts count_pairs(std::span<const Index> truth, std::span<const Index> predicted) {
  if (truth.size() != predicted.size()) {
    fail("{} labels cannot be scored against {}; give one per cell", predicted.size(),
         truth.size());
  }
  PairCounts pairs;
  std::vector<double> counts(count_labels(predicted).size() + 1);
  for (const auto& rows : rows_by_code(truth, count_labels(truth).size())) {
    std::vector<Index> seen;
    for (const Index row : rows) {
      const Index label = std::max(predicted[row], kUnassigned);
      if (counts[label + 1]++ == 0) seen.push_back(label);
    }
    for (const Index label : seen)
      pairs[{truth[rows[0]], label}] = std::exchange(counts[label + 1], 0);
  }
  return pairs;
}

Agreement agreement(const PairCounts& counts) {
  const Contingency table = cross_tabulate(counts);
  if (table.total == 0) {
    return {0, kNoValue, kNoValue, kNoValue, kNoValue, kNoValue, kNoValue, kNoValue, kNoValue};
  }
  const Pairs pairs(table);
  const bool identical = pairs.disputed() == 0;
  double mutual = 0;
  for (const auto& [truth_label, group, count] : table.entries) {
    mutual +=
        information(count, table.class_sizes[truth_label], table.group_sizes[group], table.total);
  }
  mutual = std::max(mutual, 0.0);
  const double class_entropy = entropy(table.class_sizes, table.total);
  const double group_entropy = entropy(table.group_sizes, table.total);
  const double mean_entropy = (class_entropy + group_entropy) / 2;
  const double by_chance = expected_information(table);
  const double nmi = identical ? 1 : mutual / mean_entropy;
  return {.scored = static_cast<std::size_t>(table.total),
          .ari = pairs.adjusted_rand(),
          .rand_index = identical ? 1 : 1 - pairs.disputed() / pairs.all,
          .nmi = nmi,
          .ami = identical ? 1 : (mutual - by_chance) / (mean_entropy - by_chance),
          .fowlkes_mallows = pairs.in_both == 0
                                 ? 0
                                 : pairs.in_both / std::sqrt(pairs.in_truth * pairs.in_prediction),
          .homogeneity = class_entropy > 0 ? mutual / class_entropy : 1,
          .completeness = group_entropy > 0 ? mutual / group_entropy : 1,
          .v_measure = nmi,  // The harmonic mean of the two above comes to the same.
          .classes = best_matches(table)};
}

double adjusted_rand_index(std::span<const Index> truth, std::span<const Index> predicted) {
  const Contingency table = cross_tabulate(count_pairs(truth, predicted));
  return table.total == 0 ? kNoValue : Pairs(table).adjusted_rand();
}

void LabelAutocorrelation::add(const Graph& graph, std::span<const Index> nodes,
                               std::span<const Index> labels) {
  nodes_ += nodes.size();
  for (const Index node : nodes) {
    degree_ += graph.degree(node);
    if (labels[node] < 0) continue;
    if (labels[node] >= std::ssize(sums_)) sums_.resize(labels[node] + 1);
    Sums& own = sums_[labels[node]];
    ++own.size;
    own.degree += graph.degree(node);
    for (const Index other : graph.neighbors(node)) own.inside += labels[other] == labels[node];
  }
}

std::vector<double> LabelAutocorrelation::values() const {
  std::vector<double> result;
  result.reserve(sums_.size());
  for (const Sums& own : sums_) {
    const double share = own.size / nodes_;
    const double covariance = (own.inside - 2 * share * own.degree) / degree_ + share * share;
    result.push_back(share > 0 && share < 1 ? covariance / (share * (1 - share)) : kNoValue);
  }
  return result;
}

}  // namespace parcella
