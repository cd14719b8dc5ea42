#include "parcella/analysis/expression.hpp"

#include <cmath>

#include "analysis/tidy.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/genes.hpp"
#include "parcella/features/value_kind.hpp"

namespace parcella {
namespace {

/// No logarithm of a measurement is larger.
constexpr float kLargestLog = 30;

std::span<const float> stored_row(const Values& values, std::size_t row) {
  if (!values.is_sparse()) return values.data.subspan(row * values.cols, values.cols);
  return values.data.subspan(values.offsets[row], values.offsets[row + 1] - values.offsets[row]);
}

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
      const auto whole = static_cast<int>(std::clamp<float>(count, 0, small.size() - 1));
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
  Expression expression{dataset.values, dataset.feature_names};
  const auto& data = dataset.values.data;
  kind = resolve_kind(dataset, kind);
  if (kind == ValueKind::counts) {
    expression.values = log_normalize(dataset.values);
    expression.scale = Scale::logarithmic;
  } else if (kind == ValueKind::embedding) {
    expression.scale = Scale::centered;
  } else if (kind == ValueKind::normalized && !data.empty()) {
    const auto [least, most] = std::minmax_element(data.begin(), data.end());
    if (*most < kLargestLog) expression.scale = Scale::logarithmic;
    if (*least < 0) expression.scale = Scale::centered;
  }
  return expression;
}

std::vector<Index> find_features(const std::vector<std::string>& names,
                                 const std::vector<std::string>& named) {
  std::vector<Index> features;
  const Categorical distinct = to_categorical(named);
  for (const std::string& name : distinct.levels) {
    const auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) {
      fail("there is no feature '{}'; the features are: {}", name, list_names(names, 30));
    }
    features.push_back(found - names.begin());
  }
  return features;
}

Matrix<double> sum_rows(const Values& values, const std::vector<std::vector<Index>>& groups) {
  Matrix<double> sums(groups.size(), values.cols);
  parallel_for(groups.size(), [&](std::size_t group) {
    const auto sum = sums.row(group);
    for (const Index row : groups[group]) {
      values.for_each_nonzero(row, [&](Index feature, float value) { sum[feature] += value; });
    }
  });
  return sums;
}

Table feature_autocorrelation(const Expression& expression, const Graph& spatial) {
  const Values& values = expression.values;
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
