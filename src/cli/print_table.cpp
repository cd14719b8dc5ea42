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

void print_strongest(const Table& tests) {
  constexpr std::size_t kShown = 15;
  const auto& p_values = std::get<std::vector<double>>(tests.at("p_value"));
  auto rows = first_indices(tests.rows());
  std::erase_if(rows, [&](Index row) { return std::isnan(p_values[row]); });
  if (rows.empty()) return;
  std::stable_sort(rows.begin(), rows.end(),
                   [&](Index a, Index b) { return p_values[a] < p_values[b]; });
  rows.resize(std::min(rows.size(), kShown));
  print_table(tests,
              {"family", "domain", "measure", "test", "group_a", "group_b", "mean_a", "mean_b",
               "effect", "p_value", "p_adjusted"},
              rows);
}

}  // namespace parcella::cli
