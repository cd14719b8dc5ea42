#include "analysis/tidy.hpp"

#include "parcella/core/error.hpp"

namespace parcella {

std::vector<double> numbers_of(const Table& table, std::string_view name) {
  const Column& column = table.at(name);
  if (const auto* numbers = std::get_if<std::vector<double>>(&column)) return *numbers;
  if (const auto* counts = std::get_if<std::vector<Count>>(&column)) {
    return {counts->begin(), counts->end()};
  }
  // A file does not tell the type of a column that is all missing.
  if (!to_categorical(column).levels.empty()) fail("the column '{}' must hold numbers", name);
  std::vector<double> missing(table.rows(), kNoValue);
  return missing;
}

}  // namespace parcella
