#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "parcella/core/table.hpp"

namespace parcella {

/// A column to write, borrowed. Numbers may be a column of a matrix.
using CsvColumn = std::variant<MatrixView<const double>, const std::vector<float>*,
                               const std::vector<std::int64_t>*, const std::vector<std::string>*,
                               const Categorical*>;
using CsvColumns = std::vector<std::pair<std::string, CsvColumn>>;

void add_columns(const Table& table, CsvColumns& columns);
void write_csv(const std::filesystem::path& path, const CsvColumns& columns, std::size_t rows);

/// Without the apostrophe that kept a spreadsheet from taking it for a formula.
std::string unguard(std::string text);

}  // namespace parcella
