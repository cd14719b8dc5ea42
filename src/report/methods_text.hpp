#pragma once

#include "report/tables.hpp"

namespace parcella {

struct MethodsText {
  std::string unit;  ///< "cell", or "spot" where all samples are grids.
  std::string paragraph;
  std::vector<std::string> references;  ///< The paragraph cites them as [1], [2], ...
};

/// Says only what the run's record bears out: a step that it does not mention is left out.
/// `marker_cells` is how many the markers rest on; 0 if the page shows none.
MethodsText describe_methods(const ReportContent& content, const DomainResult& result,
                             const Census& census, std::size_t marker_cells);

}  // namespace parcella
