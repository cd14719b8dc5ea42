#pragma once

#include "parcella/core/table.hpp"

namespace parcella::cli {

/// Those rows and columns to standard output, lined up and rounded for reading.
void print_table(const Table& table, const std::vector<std::string>& columns,
                 std::span<const Index> rows);

/// The comparisons of least p-value.
void print_strongest(const Table& tests);

}  // namespace parcella::cli
