#pragma once

#include "parcella/report/report.hpp"

namespace parcella {

/// Adds what `compare` and `describe` left in the folder of a result with that many cells. For a
/// cohort, whose cells are elsewhere, give 0.
void add_analyses(ReportContent& content, const std::filesystem::path& folder, std::size_t cells);

}  // namespace parcella
