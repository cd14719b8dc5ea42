#pragma once

#include <optional>
#include <string>
#include <vector>

#include "parcella/analysis/compare.hpp"
#include "parcella/store/result_folder.hpp"

namespace parcella {

inline constexpr const char* kReportFile = "report.html";

/// What the page shows beside the cells and their domains. Every part is optional.
struct ReportContent {
  /// For the methods paragraph, the settings and the warnings. Of a path, only the last part shows.
  RunRecord run;
  std::string title;                      ///< By default the inputs' names.
  ValueKind kind = ValueKind::automatic;  ///< What the dataset's values are.
  std::vector<std::string> features;      ///< To map beside the domains' markers.
  std::vector<std::string> colors;        ///< "#rrggbb" per domain; by default `domain_colors`.
  Comparison comparison;

  /// Where the dataset is only a draw of each sample's cells: the true counts, as the columns
  /// sample, domain and cells (or n_cells). Rows with an empty domain count unassigned cells.
  Table composition;
  std::optional<std::size_t> n_cells;  ///< With `composition`: all cells, unassigned ones included.

  int most_cells = 1'000'000;  ///< Beyond these, the maps show a draw, and say so.
};

OptionTable options_of(ReportContent& content);

/// The content for a run that has just ended.
ReportContent report_content(const RunRequest& request, const DomainResult& result,
                             const Journal& journal);

/// One HTML page that needs no network. The same input gives the same bytes. Throws InputError for
/// a feature that the dataset lacks.
std::string render_report(const Dataset& dataset, const DomainResult& result,
                          const ReportContent& content);

}  // namespace parcella
