#include "parcella/features/genes.hpp"

#include <cmath>

#include "parcella/core/names.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/features/stored.hpp"

namespace parcella {
namespace {

/// Several partial sums, so that no addition waits for the one before.
template <class Term>
double sum_of(std::size_t count, const Term& term) {
  constexpr std::size_t kLanes = 4;
  double sums[kLanes] = {};
  std::size_t at = 0;
  for (; at + kLanes <= count; at += kLanes) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) sums[lane] += term(at + lane);
  }
  for (; at < count; ++at) sums[0] += term(at);
  return sums[0] + sums[1] + sums[2] + sums[3];
}

}  // namespace

bool is_technical_gene(std::string_view name) {
  // R rewrites the dash as a dot, and flies use a colon.
  return matches_any(std::string(name), {"MT[-.:]*", "ERCC[-.]*"});
}

std::vector<float> cell_totals(const Values& values, std::span<const Index> cells,
                               std::span<const Index> features) {
  std::vector<float> counted(values.cols, 0);
  for (const Index feature : features) counted[feature] = 1;
  const bool counts_all = std::ranges::count(counted, 0.0F) == 0;
  std::vector<float> totals(cells.size());
  const auto add_up = [&](std::size_t i) {
    if (i + 8 < cells.size()) prefetch_start(values, cells[i + 8]);
    const auto row = stored_row(values, cells[i]);
    double total = 0;
    if (counts_all) {
      total = sum_of(row.size(), [&](std::size_t at) { return row[at]; });
    } else if (values.is_sparse()) {
      const Index* columns = values.columns.data() + values.offsets[cells[i]];
      total = sum_of(row.size(), [&](std::size_t at) { return counted[columns[at]] * row[at]; });
    } else {
      total = sum_of(row.size(), [&](std::size_t at) { return counted[at] * row[at]; });
    }
    if (!std::isfinite(total)) {
      total = 0;
      values.for_each_nonzero(cells[i], [&](Index j, float value) {
        if (std::isfinite(value)) total += counted[j] * value;
      });
    }
    totals[i] = static_cast<float>(total);
  };
  parallel_for(cells.size(), add_up, 512);
  return totals;
}

std::vector<float> size_scales(std::vector<float> totals, double target) {
  for (float& total : totals) total = total > 0 ? static_cast<float>(target / total) : 0;
  return totals;
}

std::vector<Index> detected_features(const Values& values, std::span<const Index> cells,
                                     std::span<const Index> features) {
  const auto drawn = telling_rows(values, cells.size());
  const auto seen = parallel_sum(
      drawn.size(), values.cols, [&](std::size_t begin, std::size_t end, double* sums) {
        for (std::size_t i = begin; i < end; ++i) {
          values.for_each_nonzero(cells[drawn[i]], [sums](Index j, float /*value*/) { ++sums[j]; });
        }
      });
  std::vector<Index> detected;
  for (const double least : {3, 1}) {
    if (!detected.empty()) break;
    std::copy_if(features.begin(), features.end(), std::back_inserter(detected),
                 [&](Index feature) { return seen[feature] >= least; });
  }
  return detected;
}

std::vector<Index> variable_features(const NormalizedRows& rows, std::size_t count) {
  auto ranked = first_indices(rows.cols());
  if (ranked.size() <= count) return ranked;
  const auto variances = rows.thinned().moments().variances;
  std::stable_sort(ranked.begin(), ranked.end(),
                   [&](Index a, Index b) { return variances[a] > variances[b]; });
  ranked.resize(count);
  std::sort(ranked.begin(), ranked.end());
  return ranked;
}

}  // namespace parcella
