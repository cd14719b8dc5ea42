#pragma once

#include <string>
#include <vector>

#include "parcella/core/dataset.hpp"
#include "parcella/core/feature_names.hpp"
#include "parcella/core/graph.hpp"

namespace parcella {

/// How a difference of means becomes a fold change.
enum class Scale {
  linear,
  logarithmic,  ///< log(1 + x).
  centered,     ///< Scaled values and embeddings, which have no fold change.
};

/// The values that domains are described by. They are never centred or scaled per sample.
struct Expression {
  Values values;
  std::vector<std::string> names;
  Scale scale = Scale::linear;
  double nats_per_unit = 1;          ///< Of logarithms: the natural logarithm of their base.
  std::vector<std::string> aliases;  ///< As in Dataset.
};

/// Over the cells that have counts; 0 if none has.
double median_total(std::vector<float> totals);

/// Counts are scaled to the median total and logged. All else stays as it is.
Expression make_expression(const Dataset& dataset, ValueKind kind = ValueKind::automatic);

/// The positions of the `named` among all `features`, each once. Throws InputError if one is
/// missing.
std::vector<Index> find_features(const FeatureNames& features,
                                 const std::vector<std::string>& named);

/// Row g sums the rows listed in groups[g]. A value that is not finite counts as the mean of the
/// group's others, and the sum is NaN if there are none.
Matrix<double> sum_rows(const Values& values, const std::vector<std::vector<Index>>& groups);

/// With each value that is not finite replaced by its feature's mean.
Values gaps_as_means(Values values);

/// feature, morans_i: over all cells, with every spatial edge weighing 1.
Table feature_autocorrelation(const Expression& expression, const Graph& spatial);

}  // namespace parcella
