#include "parcella/analysis/expression.hpp"

#include <cmath>

#include "analysis/tidy.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/genes.hpp"
#include "parcella/features/stored.hpp"
#include "parcella/features/value_kind.hpp"

namespace parcella {
namespace {

/// No logarithm of a measurement is larger.
constexpr float kLargestLog = 30;

Values log_normalize(Values values) {
  const auto totals = cell_totals(values, first_indices(values.rows), first_indices(values.cols));
  const double target = median_total(totals);
  std::vector<float> logs(values.data.size());
  const auto convert = [&](std::size_t row) {
    if (totals[row] <= 0) return;
    // Dividing first keeps equal shares of different totals tied.
    const auto log_of = [&](double count) {
      return std::log1p(static_cast<float>(std::max(count, 0.0) / totals[row] * target));
    };
    // Nearly all counts are small, so a row needs few logarithms.
    std::array<float, 8> small{};
    for (std::size_t count = 1; count < small.size(); ++count) small[count] = log_of(count);
    for (const float& count : stored_row(values, row)) {
      const int whole = count > 0 && count < small.size() ? static_cast<int>(count) : 0;
      logs[&count - values.data.data()] = whole == count ? small[whole] : log_of(count);
    }
  };
  parallel_for(values.rows, convert, kCellBlock);
  values.data = std::move(logs);
  return values;
}

}  // namespace

double median_total(std::vector<float> totals) {
  std::erase_if(totals, [](float total) { return total <= 0; });
  return totals.empty() ? 0 : median(std::move(totals));
}

Expression make_expression(const Dataset& dataset, ValueKind kind) {
  Expression expression{
      .values = dataset.values, .names = dataset.feature_names, .aliases = dataset.feature_aliases};
  const auto& data = dataset.values.data;
  kind = resolve_kind(dataset, kind);
  if (kind == ValueKind::counts) {
    expression.values = log_normalize(dataset.values);
    expression.scale = Scale::logarithmic;
  } else if (kind == ValueKind::embedding) {
    expression.scale = Scale::centered;
  } else if (kind == ValueKind::normalized && !data.empty()) {
    const auto count = [&](auto test) { return std::ranges::count_if(data, test); };
    // A few absurd cells do not make logarithms linear.
    const auto large = count([](float value) { return value >= kLargestLog; });
    if (dataset.log_base || 1000 * large <= count([](float value) { return value > 0; })) {
      expression.scale = Scale::logarithmic;
    }
    if (count([](float value) { return value < 0; }) > 0) expression.scale = Scale::centered;
    if (dataset.log_base) expression.nats_per_unit = std::log(*dataset.log_base);
  }
  return expression;
}

std::vector<Index> find_features(const FeatureNames& features,
                                 const std::vector<std::string>& named) {
  std::vector<Index> found;
  for (const std::string& name : named) {
    const Index feature = features.find(name);
    if (feature < 0)
      fail("there is no feature '{}'; the features are: {}", name,
           list_names(features.shown(), 30));
    if (!std::ranges::contains(found, feature)) found.push_back(feature);
  }
  return found;
}

Matrix<double> sum_rows(const Values& values, const std::vector<std::vector<Index>>& groups) {
  Matrix<double> sums(groups.size(), values.cols);
  parallel_for(groups.size(), [&](std::size_t group) {
    const auto sum = sums.row(group);
    std::vector<double> gaps(values.cols);
    for (const Index row : groups[group]) {
      values.for_each_nonzero(row, [&](Index feature, float value) {
        if (std::isfinite(value)) {
          sum[feature] += value;
        } else {
          ++gaps[feature];
        }
      });
    }
    const auto size = static_cast<double>(groups[group].size());
    for (std::size_t j = 0; j < gaps.size(); ++j) {
      if (gaps[j] > 0) sum[j] *= ratio(size, size - gaps[j]);
    }
  });
  return sums;
}

Values gaps_as_means(Values values) {
  const auto is_finite = [](float value) { return std::isfinite(value); };
  if (std::ranges::all_of(values.data, is_finite)) return values;
  const auto sums = sum_rows(values, {first_indices(values.rows)});
  std::vector<float> data(values.data.begin(), values.data.end());
  for (std::size_t row = 0; row < values.rows; ++row) {
    for_each_stored(values, row, [&](Index feature, std::size_t at) {
      if (!is_finite(data[at])) data[at] = sums(0, feature) / values.rows;
      if (!is_finite(data[at])) data[at] = 0;
    });
  }
  values.data = std::move(data);
  return values;
}

Table feature_autocorrelation(const Expression& expression, const Graph& spatial) {
  const Values values = gaps_as_means(expression.values);
  enum Sum : std::uint8_t { kValue, kSquare, kByDegree, kAcrossEdges, kSums };
  const auto add = [&](std::size_t begin, std::size_t end, double* sums) {
    std::vector<float> own(values.cols);
    for (std::size_t cell = begin; cell < end; ++cell) {
      const auto degree = static_cast<double>(spatial.degree(cell));
      values.for_each_nonzero(cell, [&](Index feature, double value) {
        own[feature] = value;
        sums[kSums * feature + kValue] += value;
        sums[kSums * feature + kSquare] += value * value;
        sums[kSums * feature + kByDegree] += value * degree;
      });
      for (const Index other : spatial.neighbors(cell)) {
        if (static_cast<std::size_t>(other) > cell) break;
        values.for_each_nonzero(other, [&](Index feature, double value) {
          sums[kSums * feature + kAcrossEdges] += 2 * value * own[feature];
        });
      }
      values.for_each_nonzero(cell, [&](Index feature, float) { own[feature] = 0; });
    }
  };
  const auto sums = parallel_sum(values.rows, kSums * values.cols, add);
  const auto weight = static_cast<double>(spatial.targets.size());
  TidyRows<Text, double> rows({"feature", "morans_i"});
  for (std::size_t feature = 0; feature < values.cols; ++feature) {
    const double* sum = &sums[kSums * feature];
    const double mean = sum[kValue] / values.rows;
    const double variance = sum[kSquare] / values.rows - mean * mean;
    const double covariance =
        ratio(sum[kAcrossEdges] - 2 * mean * sum[kByDegree], weight) + mean * mean;
    const bool varies = variance > 1e-12 * mean * mean;
    rows.add(expression.names[feature], varies ? covariance / variance : kNoValue);
  }
  return rows.finish();
}

}  // namespace parcella
