#include "parcella/features/screening.hpp"

#include <cmath>

#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/features/stored.hpp"

namespace parcella {
namespace {

/// A feature that more of a sample's cells lack costs less to give up than those cells.
constexpr double kMostIncomplete = 0.25;
/// A cell is extreme at this many times the 95th percentile of the cells' largest values. Raw
/// intensities have the longer tail, and asinh tames what is left of it.
constexpr float kExtremeIntensity = 1000;
constexpr float kExtremeOtherwise = 100;

using Flags = std::vector<std::uint8_t>;

struct Oddities {
  bool has_gaps = false;
  bool has_negatives = false;
};

Oddities find_oddities(std::span<const float> data) {
  const auto count = [&](std::size_t begin, std::size_t end, double* sums) {
    unsigned gaps = 0;
    unsigned negatives = 0;
    for (const float value : data.subspan(begin, end - begin)) {
      gaps |= static_cast<unsigned>(!std::isfinite(value));
      negatives |= static_cast<unsigned>(value < 0);
    }
    sums[0] = gaps;
    sums[1] = negatives;
  };
  const auto sums = parallel_sum(data.size(), 2, count, 1 << 18);
  return {sums[0] > 0, sums[1] > 0};
}

void refuse_negative_counts(const Dataset& dataset, const Values& values) {
  for (std::size_t cell = 0; cell < dataset.size(); ++cell) {
    for (const float value : stored_row(values, cell)) {
      if (value >= 0) continue;
      fail("cell '{}' has the value {}, so these are no counts; use `normalize=none`",
           dataset.cell_ids[cell], value);
    }
  }
}

/// Cells without any number do not vote, or half an export would cost the other half its features.
std::vector<Index> find_unmeasured(const Values& values, std::span<const Index> cells,
                                   const Flags& is_used) {
  std::vector<double> lacking(values.cols);
  std::vector<Index> gaps;
  double voters = 0;
  for (const Index cell : cells) {
    gaps.clear();
    bool has_number = false;
    values.for_each_nonzero(cell, [&](Index feature, float value) {
      if (is_used[feature] == 0) return;
      has_number |= std::isfinite(value);
      if (!std::isfinite(value)) gaps.push_back(feature);
    });
    if (!has_number) continue;
    ++voters;
    for (const Index feature : gaps) ++lacking[feature];
  }
  auto features = first_indices(values.cols);
  std::erase_if(features, [&](Index j) { return lacking[j] <= kMostIncomplete * voters; });
  return features;
}

void close_gaps(const std::vector<std::vector<Index>>& samples, const Flags& is_used,
                Screening& screening) {
  Values& values = screening.values;
  std::vector<float> data(values.data.begin(), values.data.end());
  parallel_for(samples.size(), [&](std::size_t sample) {
    screening.unmeasured[sample] = find_unmeasured(values, samples[sample], is_used);
    Flags is_unmeasured(values.cols);
    for (const Index feature : screening.unmeasured[sample]) is_unmeasured[feature] = 1;
    for (const Index cell : samples[sample]) {
      for_each_stored(values, cell, [&](Index feature, std::size_t at) {
        if (std::isfinite(data[at]) && is_unmeasured[feature] == 0) return;
        data[at] = 0;
        if (is_used[feature] > is_unmeasured[feature]) screening.defects[cell] = Defect::incomplete;
      });
    }
  });
  values.data = std::move(data);
}

/// Stops at the count that suffices, which is mostly the first.
bool has_counts(const Values& values, std::size_t cell, const Flags& is_used, double least) {
  const auto row = stored_row(values, cell);
  double total = 0;
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (is_used[values.is_sparse() ? values.columns[values.offsets[cell] + i] : i] == 0) continue;
    total += row[i];
    if (total > 0 && total >= least) return true;
  }
  return false;
}

void mark_empty_and_extreme(const std::vector<std::vector<Index>>& samples, const Flags& is_used,
                            float extreme, Screening& screening) {
  const Values& values = screening.values;
  std::vector<float> largest(values.rows);
  const auto measure = [&](std::size_t cell) {
    float most = 0;
    for_each_stored(values, cell, [&](Index feature, std::size_t at) {
      most = std::max(most, static_cast<float>(is_used[feature]) * std::abs(values.data[at]));
    });
    largest[cell] = most;
  };
  parallel_for(values.rows, measure, kCellBlock);
  parallel_for(samples.size(), [&](std::size_t sample) {
    auto sizes = take(largest, samples[sample]);
    std::erase(sizes, 0.0F);
    float limit = 0;
    if (!sizes.empty()) {
      const auto high = sizes.begin() + (sizes.size() - 1) * 19 / 20;
      std::nth_element(sizes.begin(), high, sizes.end());
      limit = extreme * *high;
    }
    for (const Index cell : samples[sample]) {
      Defect& defect = screening.defects[cell];
      if (defect == Defect::none && largest[cell] == 0) defect = Defect::empty;
      if (defect == Defect::none && largest[cell] > limit) defect = Defect::extreme;
    }
  });
}

}  // namespace

Screening screen_cells(const Dataset& dataset, ValueKind kind, std::span<const Index> features,
                       double min_counts) {
  const auto samples = rows_by_level(dataset.samples);
  Screening screening{dataset.values, std::vector<Defect>(dataset.size()),
                      std::vector<std::vector<Index>>(samples.size())};
  Flags is_used(dataset.values.cols);
  for (const Index feature : features) is_used[feature] = 1;
  const Oddities oddities = find_oddities(dataset.values.data);
  if (oddities.has_gaps) close_gaps(samples, is_used, screening);
  if (kind != ValueKind::counts) {
    mark_empty_and_extreme(samples, is_used,
                           kind == ValueKind::intensities ? kExtremeIntensity : kExtremeOtherwise,
                           screening);
    return screening;
  }
  // Scaling to a total keeps a cell of extreme counts from harming the others.
  if (oddities.has_negatives) refuse_negative_counts(dataset, screening.values);
  const auto judge = [&](std::size_t cell) {
    Defect& defect = screening.defects[cell];
    if (defect == Defect::none && !has_counts(screening.values, cell, is_used, min_counts)) {
      defect = Defect::empty;
    }
  };
  parallel_for(dataset.size(), judge, kCellBlock);
  return screening;
}

}  // namespace parcella
