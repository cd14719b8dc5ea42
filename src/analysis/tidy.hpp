#pragma once

#include <array>
#include <limits>
#include <tuple>

#include "parcella/core/table.hpp"

namespace parcella {

/// A number that is missing or undefined.
inline constexpr double kNoValue = std::numeric_limits<double>::quiet_NaN();

using Text = std::string;
using Count = std::int64_t;

/// Builds a table row by row. Each of `Types` is Text, Count or double.
template <class... Types>
class TidyRows {
 public:
  explicit TidyRows(std::array<const char*, sizeof...(Types)> names) : names_(names) {}

  void add(Types... values) {
    std::apply([&](auto&... columns) { (columns.push_back(std::move(values)), ...); }, columns_);
  }

  /// Moves the rows out.
  Table finish() {
    Table table;
    std::size_t at = 0;
    std::apply([&](auto&... columns) { (table.set(names_[at++], std::move(columns)), ...); },
               columns_);
    return table;
  }

 private:
  std::array<const char*, sizeof...(Types)> names_;
  std::tuple<std::vector<Types>...> columns_;
};

}  // namespace parcella
