#pragma once

#include "parcella/core/feature_names.hpp"
#include "parcella/core/table.hpp"

namespace parcella {

/// With a column `symbol` if the `features`, which are the levels of the column `feature`, are ids.
inline Table with_symbols(Table table, const FeatureNames& features) {
  if (Names symbols = features.shown(); symbols != features.names) {
    table.set("symbol",
              Categorical{std::get<Categorical>(table.at("feature")).codes, std::move(symbols)});
  }
  return table;
}

}  // namespace parcella
