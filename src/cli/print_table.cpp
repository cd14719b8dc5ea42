#include "cli/print_table.hpp"

#include <fmt/format.h>

#include <cmath>

#include "cli/console.hpp"

namespace parcella::cli {
namespace {

std::string cell_text(const Column& column, Index row) {
  return std::visit(
      [row]<class T>(const T& values) {
        if constexpr (std::is_same_v<T, Categorical>) {
          return std::string(values.text(row));
        } else if constexpr (std::is_same_v<T, std::vector<double>>) {
          return std::isnan(values[row]) ? "" : fmt::format("{:.4g}", values[row]);
        } else {
          return fmt::to_string(values[row]);
        }
      },
      column);
}

}  // namespace

void print_table(const Table& table, const std::vector<std::string>& columns,
                 std::span<const Index> rows) {
  std::vector<std::string> lines(rows.size() + 1);
  for (const std::string& name : columns) {
    std::vector<std::string> texts = {name};
    std::size_t width = name.size();
    for (const Index row : rows) {
      width = std::max(width, texts.emplace_back(printable(cell_text(table.at(name), row))).size());
    }
    for (std::size_t i = 0; i < lines.size(); ++i)
      lines[i] += fmt::format("{:<{}}  ", texts[i], width);
  }
  for (const std::string& line : lines) {
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
  std::fflush(stdout);
}

}  // namespace parcella::cli
