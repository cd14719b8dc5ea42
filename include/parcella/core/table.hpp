#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "parcella/core/matrix.hpp"

namespace parcella {

/// The code of a missing category, and the label of a cell without a domain.
inline constexpr Index kUnassigned = -1;

struct Categorical {
  std::vector<Index> codes;
  std::vector<std::string> levels;

  std::size_t size() const { return codes.size(); }
  /// The row's level, or an empty text where it is missing.
  std::string_view text(std::size_t row) const {
    return codes[row] < 0 ? std::string_view() : levels[codes[row]];
  }
  bool operator==(const Categorical&) const = default;
};

/// A missing value is NaN, an empty text or kUnassigned.
using Column = std::variant<std::vector<double>, std::vector<std::int64_t>,
                            std::vector<std::string>, Categorical>;

/// Named columns of one length: the cells' annotations, or a tidy result.
class Table {
 public:
  using Entry = std::pair<std::string, Column>;

  /// Appends the column, or replaces the one of that name.
  void set(std::string name, Column column);
  const Column* find(std::string_view name) const;
  /// Throws InputError, listing the columns there are, if there is none of that name.
  const Column& at(std::string_view name) const;
  std::vector<std::string> names() const;
  std::size_t rows() const;
  bool empty() const { return entries_.empty(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

 private:
  std::vector<Entry> entries_;
};

std::size_t size_of(const Column& column);

/// The column's distinct values as levels, with no unused level. Numbers are sorted, texts come in
/// order of appearance, and existing levels keep their order.
Categorical to_categorical(const Column& column);

/// The rows of each code below `groups`, ascending. Rows with a negative code are left out.
std::vector<std::vector<Index>> rows_by_code(std::span<const Index> codes, std::size_t groups);
inline std::vector<std::vector<Index>> rows_by_level(const Categorical& column) {
  return rows_by_code(column.codes, column.levels.size());
}

/// Keeps all levels, used or not.
Categorical take(const Categorical& column, std::span<const Index> rows);
Table take_rows(const Table& table, std::span<const Index> rows);

}  // namespace parcella
