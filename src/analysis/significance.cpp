#include "parcella/analysis/significance.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

#include "analysis/tidy.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

constexpr TestResult kNoResult = {kNoValue, kNoValue, kNoValue};

struct Moments {
  double count;
  double mean;
  double variance = 0;

  explicit Moments(std::span<const double> values)
      : count(values.size()), mean(std::accumulate(values.begin(), values.end(), 0.0) / count) {
    for (const double value : values) variance += (value - mean) * (value - mean) / (count - 1);
    if (variance < 1e-24 * mean * mean) variance = 0;  // Rounding, not variation.
  }
  double squared_error() const { return variance / count; }
};

double t_p_value(double t, double degrees_of_freedom) {
  namespace policies = boost::math::policies;
  using InDoubles = policies::policy<policies::promote_double<false>>;
  const boost::math::students_t_distribution<double, InDoubles> distribution(degrees_of_freedom);
  return 2 * cdf(distribution, -std::abs(t));
}

/// `ways[s]` is proportional to the chance of the statistic s.
double exact_p_value(const std::vector<double>& ways, std::size_t observed) {
  const double up_to = std::accumulate(ways.begin(), ways.begin() + observed + 1, 0.0);
  const double from = std::accumulate(ways.begin() + observed, ways.end(), 0.0);
  return std::min(1.0, 2 * std::min(up_to, from) / (up_to + from - ways[observed]));
}

/// The lengths of the runs of equal values, in ascending order of value.
std::vector<int> tie_runs(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  std::vector<int> runs;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i == 0 || values[i] != values[i - 1]) runs.push_back(0);
    ++runs.back();
  }
  return runs;
}

/// How many of `sorted` lie below `value`, ties as halves, doubled to stay whole.
std::size_t twice_below(const std::vector<double>& sorted, double value) {
  const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), value);
  return (first - sorted.begin()) + (last - sorted.begin());
}

/// The permutation distribution of twice the trend statistic. The values are dealt to the groups in
/// ascending order, a run of ties at a time. A state is how many each group has so far, which is
/// all that the statistic's next gain depends on.
class TrendDistribution {
 public:
  TrendDistribution(const std::vector<int>& sizes, const std::vector<int>& runs)
      : sizes_(sizes), layer_{{std::vector<int>(sizes.size()), {1.0}}} {
    for (const int run : runs) {
      check_interrupt();
      for (const auto& [held, ways] : std::exchange(layer_, {})) {
        std::vector<int> next = held;
        deal(ways, next, 0, run, 0, 0, 1);
      }
    }
  }

  std::vector<double> take() { return std::move(layer_.begin()->second); }

 private:
  /// Gives `left` tied values to the groups from `group` on. `below` is twice the number of values
  /// in earlier groups that these exceed.
  void deal(const std::vector<double>& ways, std::vector<int>& held, std::size_t group, int left,
            int below, int gain, double orders) {
    if (group == sizes_.size()) {
      if (left > 0) return;
      auto& target = layer_[held];
      target.resize(std::max(target.size(), ways.size() + gain));
      for (std::size_t s = 0; s < ways.size(); ++s) target[s + gain] += orders * ways[s];
      return;
    }
    const int before = held[group];
    for (int given = 0; given <= std::min(left, sizes_[group] - before); ++given) {
      held[group] = before + given;
      deal(ways, held, group + 1, left - given, below + 2 * before + given, gain + given * below,
           orders);
      orders *= static_cast<double>(left - given) / (given + 1);
    }
    held[group] = before;
  }

  const std::vector<int>& sizes_;
  std::map<std::vector<int>, std::vector<double>> layer_;
};

/// Hollander and Wolfe's variance under ties.
double trend_variance(const std::vector<int>& sizes, const std::vector<int>& runs, double count) {
  const auto terms_of = [](double n) {
    return std::array{n * (n - 1) * (2 * n + 5), n * (n - 1) * (n - 2), n * (n - 1)};
  };
  const auto sum_terms = [&](const std::vector<int>& counts) {
    std::array<double, 3> sums{};
    for (const int n : counts) {
      for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += terms_of(n)[i];
    }
    return sums;
  };
  const auto all = terms_of(count);
  const auto groups = sum_terms(sizes);
  const auto ties = sum_terms(runs);
  return (all[0] - groups[0] - ties[0]) / 72 + groups[1] * ties[1] / (36 * all[1]) +
         groups[2] * ties[2] / (8 * all[2]);
}

}  // namespace

double normal_p_value(double score) {
  return std::erfc(std::abs(score) / std::numbers::sqrt2);
}

std::vector<double> adjust_p_values(std::span<const double> p_values) {
  std::vector<std::pair<double, std::size_t>> tested;
  for (std::size_t i = 0; i < p_values.size(); ++i) {
    if (!std::isnan(p_values[i])) tested.emplace_back(p_values[i], i);
  }
  std::sort(tested.begin(), tested.end());
  std::vector<double> adjusted(p_values.size(), kNoValue);
  double least = 1;
  for (std::size_t rank = tested.size(); rank > 0; --rank) {
    const auto [p_value, at] = tested[rank - 1];
    adjusted[at] = least = std::min(least, p_value * tested.size() / rank);
  }
  return adjusted;
}

TestResult welch_test(std::span<const double> a, std::span<const double> b) {
  const Moments x(a);
  const Moments y(b);
  const double squared_error = x.squared_error() + y.squared_error();
  if (!(squared_error > 0)) return kNoResult;
  const double t = (y.mean - x.mean) / std::sqrt(squared_error);
  const double freedom = 1 / (std::pow(x.squared_error() / squared_error, 2) / (x.count - 1) +
                              std::pow(y.squared_error() / squared_error, 2) / (y.count - 1));
  const double pooled_freedom = x.count + y.count - 2;
  const double pooled = ((x.count - 1) * x.variance + (y.count - 1) * y.variance) / pooled_freedom;
  const double small_sample_correction = 1 - 3 / (4 * pooled_freedom - 1);
  return {t, t_p_value(t, freedom),
          small_sample_correction * (y.mean - x.mean) / std::sqrt(pooled)};
}

TestResult paired_t_test(std::span<const double> differences) {
  const Moments x(differences);
  if (!(x.variance > 0)) return kNoResult;
  const double t = x.mean / std::sqrt(x.squared_error());
  return {t, t_p_value(t, x.count - 1), x.mean / std::sqrt(x.variance)};
}

TestResult signed_rank_test(std::span<const double> differences) {
  constexpr std::size_t kMostExact = 50;
  std::vector<double> sizes;
  for (const double difference : differences) {
    if (difference != 0) sizes.push_back(std::abs(difference));
  }
  if (sizes.empty()) return kNoResult;
  std::sort(sizes.begin(), sizes.end());
  const auto twice_rank = [&](double size) { return twice_below(sizes, size) + 1; };
  const std::size_t total = sizes.size() * (sizes.size() + 1);
  std::size_t positive = 0;
  for (const double difference : differences) {
    if (difference > 0) positive += twice_rank(difference);
  }
  TestResult result{positive / 2.0, kNoValue, 2.0 * positive / total - 1};
  if (sizes.size() > kMostExact) {
    double variance = 0;
    for (const double size : sizes) variance += std::pow(twice_rank(size), 2) / 4;
    result.p_value = normal_p_value((positive - total / 2.0) / std::sqrt(variance));
    return result;
  }
  std::vector<double> ways = {1};
  for (const double size : sizes) {
    const std::size_t rank = twice_rank(size);
    ways.resize(ways.size() + rank);
    for (std::size_t sum = ways.size(); sum-- > rank;) ways[sum] += ways[sum - rank];
  }
  result.p_value = exact_p_value(ways, positive);
  return result;
}

TestResult TrendTest::operator()(const std::vector<std::vector<double>>& groups) {
  constexpr double kMostExactWork = 1.3e6;  // States times pairs.
  std::vector<double> earlier;
  std::vector<int> sizes;
  std::size_t twice_rising = 0;
  double pairs = 0;
  double states = 1;
  for (const auto& group : groups) {
    for (const double value : group) twice_rising += twice_below(earlier, value);
    pairs += static_cast<double>(earlier.size()) * group.size();
    states *= group.size() + 1;
    sizes.push_back(group.size());
    earlier.insert(earlier.end(), group.begin(), group.end());
    std::sort(earlier.begin(), earlier.end());
  }
  const auto runs = tie_runs(earlier);
  if (pairs == 0 || runs.size() == 1) return kNoResult;
  TestResult result{twice_rising / 2.0, kNoValue, twice_rising / pairs - 1};
  if (states * pairs <= kMostExactWork) {
    auto& ways = distributions_[{sizes, runs}];
    if (ways.empty()) ways = TrendDistribution(sizes, runs).take();
    result.p_value = exact_p_value(ways, twice_rising);
  } else {
    const double excess = std::max(std::abs(result.statistic - pairs / 2) - 0.5, 0.0);
    result.p_value =
        normal_p_value(excess / std::sqrt(trend_variance(sizes, runs, earlier.size())));
  }
  return result;
}

}  // namespace parcella
