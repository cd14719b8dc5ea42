#include "parcella/core/table.hpp"

#include <cmath>
#include <map>
#include <unordered_map>

#include "parcella/core/error.hpp"

namespace parcella {
namespace {

Categorical encode(const std::vector<std::string>& texts) {
  Categorical result{std::vector<Index>(texts.size(), kUnassigned), {}};
  std::unordered_map<std::string_view, Index> codes;
  for (std::size_t row = 0; row < texts.size(); ++row) {
    if (texts[row].empty()) continue;
    const auto [entry, is_new] = codes.try_emplace(texts[row], static_cast<Index>(codes.size()));
    if (is_new) result.levels.push_back(texts[row]);
    result.codes[row] = entry->second;
  }
  return result;
}

template <class Number>
Categorical encode(const std::vector<Number>& numbers) {
  std::map<Number, Index> codes;
  for (const Number number : numbers) {
    if (!std::isnan(number)) codes.try_emplace(number);
  }
  Categorical result;
  for (auto& [number, code] : codes) {
    code = static_cast<Index>(result.levels.size());
    result.levels.push_back(fmt::to_string(number));
  }
  result.codes.reserve(numbers.size());
  for (const Number number : numbers) {
    result.codes.push_back(std::isnan(number) ? kUnassigned : codes[number]);
  }
  return result;
}

Categorical encode(const Categorical& column) {
  std::vector<Index> new_code(column.levels.size(), kUnassigned);
  for (const Index code : column.codes) {
    if (code >= 0) new_code[code] = 0;
  }
  Categorical result{column.codes, {}};
  for (std::size_t level = 0; level < new_code.size(); ++level) {
    if (new_code[level] == kUnassigned) continue;
    new_code[level] = static_cast<Index>(result.levels.size());
    result.levels.push_back(column.levels[level]);
  }
  for (Index& code : result.codes) code = code < 0 ? kUnassigned : new_code[code];
  return result;
}

}  // namespace

void Table::set(std::string name, Column column) {
  for (auto& entry : entries_) {
    if (entry.first == name) {
      entry.second = std::move(column);
      return;
    }
  }
  entries_.emplace_back(std::move(name), std::move(column));
}

const Column* Table::find(std::string_view name) const {
  for (const auto& entry : entries_) {
    if (entry.first == name) return &entry.second;
  }
  return nullptr;
}

const Column& Table::at(std::string_view name) const {
  const Column* column = find(name);
  if (column == nullptr) {
    fail("there is no column '{}'; the columns are: {}", name, list_names(names(), 20));
  }
  return *column;
}

std::vector<std::string> Table::names() const {
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const auto& entry : entries_) names.push_back(entry.first);
  return names;
}

std::size_t Table::rows() const {
  return entries_.empty() ? 0 : size_of(entries_.front().second);
}

std::size_t size_of(const Column& column) {
  return std::visit([](const auto& values) { return values.size(); }, column);
}

Categorical to_categorical(const Column& column) {
  return std::visit([](const auto& values) { return encode(values); }, column);
}

std::vector<std::vector<Index>> rows_by_code(std::span<const Index> codes, std::size_t groups) {
  std::vector<std::vector<Index>> rows(groups);
  for (std::size_t row = 0; row < codes.size(); ++row) {
    if (codes[row] >= 0) rows[codes[row]].push_back(static_cast<Index>(row));
  }
  return rows;
}

Categorical take(const Categorical& column, std::span<const Index> rows) {
  return {take(column.codes, rows), column.levels};
}

Table take_rows(const Table& table, std::span<const Index> rows) {
  Table taken;
  for (const auto& [name, column] : table) {
    taken.set(name,
              std::visit([&](const auto& values) { return Column(take(values, rows)); }, column));
  }
  return taken;
}

}  // namespace parcella
