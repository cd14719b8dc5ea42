#include "parcella/analysis/markers.hpp"

#include <bit>
#include <cmath>
#include <memory>
#include <numeric>

#include "analysis/symbols.hpp"
#include "analysis/tidy.hpp"
#include "parcella/analysis/significance.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

/// A value that is not zero. Zeros all tie, so they need only be counted.
struct Entry {
  std::uint32_t key;  ///< Sorts as the value does.
  Index domain;
};

constexpr std::uint32_t kSignBit = 1U << 31;

/// Of a value that is not finite. It sorts last.
constexpr std::uint32_t kGap = UINT32_MAX;

std::uint32_t key_of(float value) {
  if (!std::isfinite(value)) return kGap;
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return value < 0 ? ~bits : bits | kSignBit;
}

float value_of(std::uint32_t key) {
  return std::bit_cast<float>(key < kSignBit ? ~key : key ^ kSignBit);
}

/// A radix sort. The result is in `entries` or in `spare`.
std::span<Entry> sort_entries(std::span<Entry> entries, std::vector<Entry>& spare) {
  constexpr int kBits = 11;
  constexpr std::uint32_t kDigits = 1U << kBits;
  if (entries.size() < 256) {
    std::sort(entries.begin(), entries.end(), [](Entry a, Entry b) { return a.key < b.key; });
    return entries;
  }
  std::array<std::array<std::uint32_t, kDigits>, 3> starts{};
  for (const Entry entry : entries) {
    for (int pass = 0; pass < 3; ++pass) ++starts[pass][(entry.key >> (pass * kBits)) % kDigits];
  }
  spare.resize(std::max(spare.size(), entries.size()));
  std::span<Entry> target(spare.data(), entries.size());
  for (int pass = 0; pass < 3; ++pass) {
    auto& next = starts[pass];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
    for (const Entry entry : entries)
      target[next[(entry.key >> (pass * kBits)) % kDigits]++] = entry;
    std::swap(entries, target);
  }
  return entries;
}

/// Calls visit(feature, entries in ascending order) in parallel. The matrix is transposed a slab of
/// features at a time, which bounds the memory.
template <class Visit>
void for_each_sorted_feature(const Values& values, std::span<const Index> domains, Visit&& visit) {
  constexpr std::size_t kRowBlocks = 16;
  constexpr std::size_t kSlabs = 4;
  constexpr std::size_t kLeastSlab = 1 << 21;
  const std::size_t block = values.rows / kRowBlocks + 1;
  Matrix<std::size_t> places(kRowBlocks, values.cols);
  const auto for_each_entry = [&](auto&& take) {
    parallel_blocks(values.rows, block, [&](std::size_t begin, std::size_t end) {
      std::size_t* place = places.row(begin / block).data();
      for (std::size_t cell = begin; cell < end; ++cell) {
        const Index domain = domains[cell];
        if (domain < 0) continue;
        values.for_each_nonzero(cell, [&](Index feature, float value) {
          take(static_cast<std::size_t>(feature), place[feature], value, domain);
        });
      }
    });
  };
  for_each_entry([](std::size_t, std::size_t& count, float, Index) { ++count; });
  std::vector<std::size_t> starts(values.cols + 1);
  for (std::size_t feature = 0; feature < values.cols; ++feature) {
    std::size_t& end = starts[feature + 1] = starts[feature];
    for (std::size_t b = 0; b < kRowBlocks; ++b) end += std::exchange(places(b, feature), end);
  }

  const std::size_t capacity =
      std::min(starts.back(), std::max(kLeastSlab, starts.back() / kSlabs) + values.rows);
  const auto slab = std::make_unique_for_overwrite<Entry[]>(capacity);
  for (std::size_t first = 0, last = 0; first < values.cols; first = last) {
    const std::size_t base = starts[first];
    last = std::upper_bound(starts.begin(), starts.end(), base + capacity) - starts.begin() - 1;
    for_each_entry(
        [=, out = slab.get()](std::size_t feature, std::size_t& place, float value, Index domain) {
          if (feature >= first && feature < last) out[place++ - base] = {key_of(value), domain};
        });
    parallel_blocks(last - first, (last - first) / 64 + 1, [&](std::size_t begin, std::size_t end) {
      std::vector<Entry> spare;
      for (std::size_t feature = first + begin; feature < first + end; ++feature) {
        const std::span entries(slab.get() + (starts[feature] - base),
                                starts[feature + 1] - starts[feature]);
        visit(feature, sort_entries(entries, spare));
      }
    });
  }
}

struct Sums {
  double ranks = 0;  ///< Less the rank that a zero has.
  double values = 0;
  double positive = 0;
  double gaps = 0;  ///< Cells without a number, which take no part.
};

struct FeatureSummary {
  std::vector<Sums> domains;
  Sums all;
  double deviation = 0;
  double zero_rank = 0;
  double ties = 0;  ///< Σ (t³ − t) over the runs of equal values.
};

FeatureSummary summarize_feature(std::span<const Entry> sorted, double cells, std::size_t domains) {
  const auto first_positive = std::partition_point(
      sorted.begin(), sorted.end(), [](Entry entry) { return entry.key < kSignBit; });
  const double zeros = cells - sorted.size();
  FeatureSummary summary{.domains = std::vector<Sums>(domains),
                         .zero_rank = (first_positive - sorted.begin()) + (zeros + 1) / 2,
                         .ties = zeros * zeros * zeros - zeros};
  for (; !sorted.empty() && sorted.back().key == kGap; sorted = sorted.first(sorted.size() - 1)) {
    ++summary.domains[sorted.back().domain].gaps;
    ++summary.all.gaps;
  }
  cells -= summary.all.gaps;
  double squares = 0;
  for (std::size_t begin = 0, end = 0; begin < sorted.size(); begin = end) {
    while (end < sorted.size() && sorted[end].key == sorted[begin].key) ++end;
    const double value = value_of(sorted[begin].key);
    const auto run = static_cast<double>(end - begin);
    const double positive = value > 0 ? 1 : 0;
    const double rank = begin + positive * zeros + (run + 1) / 2 - summary.zero_rank;
    summary.ties += run * run * run - run;
    squares += run * value * value;
    for (std::size_t at = begin; at < end; ++at) {
      Sums& sums = summary.domains[sorted[at].domain];
      sums.ranks += rank;
      sums.values += value;
      sums.positive += positive;
    }
  }
  for (const Sums& sums : summary.domains) {
    summary.all.values += sums.values;
    summary.all.positive += sums.positive;
  }
  const double mean = summary.all.values / cells;
  summary.deviation = std::sqrt(std::max(squares / cells - mean * mean, 0.0));
  return summary;
}

double fold_change(double inside, double outside, const Expression& expression) {
  if (expression.scale == Scale::logarithmic) {
    constexpr double kFloor = 1e-9;  // As in scanpy.
    const auto level = [&](double mean) {
      return std::expm1(expression.nats_per_unit * mean) + kFloor;
    };
    return std::log2(level(inside) / level(outside));
  }
  const bool defined = expression.scale == Scale::linear && inside > 0 && outside > 0;
  return defined ? std::log2(inside / outside) : kNoValue;
}

/// One domain against the rest, over the cells that have a number for the feature.
struct RankTest {
  RankTest(const FeatureSummary& feature, std::size_t domain, double size, double all_cells)
      : cells(all_cells - feature.all.gaps),
        inside(size - feature.domains[domain].gaps),
        outside(cells - inside),
        excess(feature.domains[domain].ranks + inside * (feature.zero_rank - (cells + 1) / 2)) {
    const double spread = (cells * cells * cells - cells - feature.ties) / (cells * (cells - 1));
    const double variance = inside * outside * spread / 12;
    if (variance > 0) score = excess / std::sqrt(variance);
  }

  double cells;
  double inside;
  double outside;
  double excess;  ///< The domain's rank sum, less its expectation.
  double score = 0;
};

/// The features that are among some domain's first `count` markers, in that order and each once.
std::vector<Index> top_markers(const Table& markers, std::size_t count) {
  const auto& features = std::get<Categorical>(markers.at("feature"));
  const auto& ranks = std::get<std::vector<Count>>(markers.at("rank"));
  std::vector<bool> taken(features.levels.size());
  std::vector<Index> top;
  for (std::size_t row = 0; row < ranks.size(); ++row) {
    const Index feature = features.codes[row];
    if (static_cast<std::size_t>(ranks[row]) > count || taken[feature]) continue;
    taken[feature] = true;
    top.push_back(feature);
  }
  return top;
}

}  // namespace

Table find_markers(const Expression& expression, const Categorical& domains) {
  const auto sizes = count_labels(domains.codes);
  const double cells = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  std::vector<FeatureSummary> features(expression.values.cols);
  for_each_sorted_feature(expression.values, domains.codes,
                          [&](std::size_t feature, std::span<const Entry> sorted) {
                            features[feature] = summarize_feature(sorted, cells, sizes.size());
                          });

  TidyRows<Code, Code, Count, double, double, double, double, double, double, double, double,
           double, double>
      rows({"domain", "feature", "rank", "score", "p_value", "p_adjusted", "auc",
            "log2_fold_change", "mean_in", "mean_out", "mean_z", "share_in", "share_out"});
  for (std::size_t domain = 0; domain < sizes.size(); ++domain) {
    if (sizes[domain] == 0) continue;
    std::vector<RankTest> tests;
    std::vector<double> p_values;
    for (const FeatureSummary& feature : features) {
      const RankTest& test = tests.emplace_back(feature, domain, sizes[domain], cells);
      p_values.push_back(test.inside * test.outside > 0 ? normal_p_value(test.score) : kNoValue);
    }
    const auto adjusted = adjust_p_values(p_values);
    auto order = first_indices(features.size());
    std::stable_sort(order.begin(), order.end(),
                     [&](Index a, Index b) { return tests[a].score > tests[b].score; });
    Count rank = 0;
    for (const Index at : order) {
      const FeatureSummary& feature = features[at];
      const Sums& own = feature.domains[domain];
      const auto [tested, inside, outside, excess, score] = tests[at];
      const double mean_in = ratio(own.values, inside);
      const double mean_out = ratio(feature.all.values - own.values, outside);
      const double above_mean = mean_in - feature.all.values / tested;
      rows.add(domain, at, ++rank, score, p_values[at], adjusted[at],
               0.5 + ratio(excess, inside * outside), fold_change(mean_in, mean_out, expression),
               mean_in, mean_out, feature.deviation > 0 ? above_mean / feature.deviation : 0,
               ratio(own.positive, inside), ratio(feature.all.positive - own.positive, outside));
    }
  }
  return with_symbols(rows.finish({domains.levels, expression.names}),
                      {expression.names, expression.aliases});
}

std::vector<Index> features_to_measure(const Expression& expression, const Categorical& domains,
                                       const std::vector<std::string>& named,
                                       const Table* markers) {
  constexpr std::size_t kWidestPanel = 100;
  constexpr std::size_t kPerDomain = 10;
  const auto& names = expression.names;
  if (!named.empty()) return find_features({names, expression.aliases}, named);
  if (names.size() <= kWidestPanel) return first_indices(names.size());
  return top_markers(markers != nullptr ? *markers : find_markers(expression, domains), kPerDomain);
}

}  // namespace parcella
