#pragma once

#include <array>
#include <limits>
#include <optional>
#include <tuple>

#include "parcella/core/table.hpp"

namespace parcella {

/// A number that is missing or undefined.
inline constexpr double kNoValue = std::numeric_limits<double>::quiet_NaN();

using Text = std::string;
using Count = std::int64_t;
/// Of a categorical column, for tables so long that repeating texts would cost too much.
using Code = Index;

/// Builds a table row by row. Each of `Types` is Text, Count, Code or double.
template <class... Types>
class TidyRows {
 public:
  explicit TidyRows(std::array<const char*, sizeof...(Types)> names) : names_(names) {}

  void add(Types... values) {
    std::apply([&](auto&... columns) { (columns.push_back(std::move(values)), ...); }, columns_);
  }

  /// Moves the rows out. `levels` are those of the Code columns, in order.
  Table finish(std::vector<std::vector<Text>> levels = {}) {
    Table table;
    auto name = names_.begin();
    auto next_levels = levels.begin();
    const auto move_out = [&]<class T>(std::vector<T>& column) {
      if constexpr (std::is_same_v<T, Code>) {
        table.set(*name++, Categorical{std::move(column), std::move(*next_levels++)});
      } else {
        table.set(*name++, std::move(column));
      }
    };
    std::apply([&](auto&... columns) { (move_out(columns), ...); }, columns_);
    return table;
  }

 private:
  std::array<const char*, sizeof...(Types)> names_;
  std::tuple<std::vector<Types>...> columns_;
};

/// A column of numbers, whole or not.
std::vector<double> numbers_of(const Table& table, std::string_view name);

inline Text length_unit(std::optional<double> um_per_unit) {
  return um_per_unit ? "um" : "coordinate";
}

/// NaN, not infinite, where there is nothing to divide by.
inline double ratio(double part, double whole) {
  return whole != 0 ? part / whole : kNoValue;
}

}  // namespace parcella
