#pragma once

#include <optional>
#include <string>
#include <vector>

#include "parcella/analysis/compare.hpp"
#include "parcella/readers/tissue_images.hpp"
#include "parcella/store/result_folder.hpp"

namespace parcella {

inline constexpr const char* kReportFile = "report.html";
inline constexpr std::array kReportTables = {"markers", "instances", "paga", "margin_profile",
                                             "depth_profile"};

/// What the page shows beside the cells and their domains. Every part is optional.
struct ReportContent {
  /// For the methods paragraph, the settings and the warnings. Of a path, only the last part shows.
  RunRecord run;
  std::string title;                      ///< By default the inputs' names.
  ValueKind kind = ValueKind::automatic;  ///< What the dataset's values are.
  std::vector<std::string> features;      ///< And annotations, to map beside the markers.
  std::vector<std::string> colors;        ///< "#rrggbb" per domain; by default `domain_colors`.
  Comparison comparison;
  /// What `describe` gives, by the name of its file without ".csv". `kReportTables` are shown.
  std::map<std::string, Table> tables;
  Table cell_columns;         ///< Numbers to colour by, such as pseudotime.
  Matrix<double> registered;  ///< The cells of serial sections, in x, y and z.

  /// Where the dataset is only a draw of each sample's cells: the true counts, as the columns
  /// sample, domain and cells (or n_cells). Rows with an empty domain count unassigned cells.
  Table composition;
  std::optional<std::size_t> n_cells;  ///< With `composition`: all cells, unassigned ones included.

  int most_cells = 1'000'000;  ///< Beyond these, the maps show a draw, and say so.

  ImageOptions image;
  /// By sample. `image` overrides them, and the run's inputs supply the others.
  std::map<Index, ImageSource> sample_images;
  bool is_served = false;  ///< Whether a Viewer is there to refit, save and send tiles.
};

OptionTable options_of(ReportContent& content);

/// The content for a run that has just ended.
ReportContent report_content(const RunRequest& request, const DomainResult& result,
                             const Journal& journal);

/// One HTML page that needs no network. The same input gives the same bytes. Throws InputError for
/// a feature or an annotation that the dataset lacks.
std::string render_report(const Dataset& dataset, const DomainResult& result,
                          const ReportContent& content);

}  // namespace parcella
