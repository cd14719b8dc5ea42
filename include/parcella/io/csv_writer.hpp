#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "parcella/core/table.hpp"

namespace parcella {

/// UTF-8 with commas and a header. Numbers keep every digit, and a missing value is empty. Text
/// that a spreadsheet would run as a formula gets an apostrophe in front.
void write_csv(const std::filesystem::path& path, const Table& table);

/// What `write_csv` wrote, with those apostrophes removed. A column of numbers comes back as
/// numbers, unless `text_columns` names it.
Table read_csv(const std::filesystem::path& path,
               const std::vector<std::string>& text_columns = {});

}  // namespace parcella
