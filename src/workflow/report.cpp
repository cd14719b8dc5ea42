#include "workflow/report.hpp"

#include "analysis/tidy.hpp"
#include "io/files.hpp"
#include "parcella/io/csv_writer.hpp"
#include "parcella/store/analysis_files.hpp"
#include "parcella/workflow/analyses.hpp"
#include "workflow/cohort_report.hpp"

namespace parcella {
namespace {

/// Empty if it is not there.
Table read_table(const fs::path& file) {
  if (!fs::exists(file) || fs::is_empty(file)) return {};
  // Names stay text even where they look like numbers.
  return read_csv(file, {"by", "domain", "domain_a", "domain_b", "sample", "cell_id", "feature",
                         "name", "measure", "group", "group_a", "group_b", "replicate"});
}

}  // namespace

OptionTable options_of(ReportOptions& options) {
  return select(options_of(options.study), {"folder", "domains", "features", "normalize"}) +
         options_of(options.content);
}

void add_analyses(ReportContent& content, const fs::path& folder, std::size_t cells) {
  content.comparison = {read_table(folder / kComparisonFile),
                        read_table(folder / kComparisonValuesFile)};
  if (cells == 0) return;
  for (const std::string name : kReportTables)
    content.tables[name] = read_table(folder / (name + ".csv"));
  for (const char* file : {"pseudotime.csv", "cell_margins.csv", "cell_depths.csv"}) {
    const Table table = read_table(folder / file);
    for (const auto& [name, column] : table) {
      if (table.rows() == cells && std::holds_alternative<std::vector<double>>(column))
        content.cell_columns.set(name, column);
    }
  }
  const Table registered = read_table(folder / "registered_cells.csv");
  if (registered.rows() != cells) return;
  content.registered = Matrix<double>(cells, 3);
  for (const int axis : {0, 1, 2}) {
    const auto positions = numbers_of(registered, std::string(1, "xyz"[axis]));
    for (std::size_t cell = 0; cell < cells; ++cell)
      content.registered(cell, axis) = positions[cell];
  }
}

void report_result(const ReportOptions& options, Journal& journal, const Invocation& call) {
  check_ranges(options);
  const StudyOptions& study = options.study;
  AnalysisFiles files(study.folder, study.domains, journal);
  ReportContent content = options.content;
  const bool shows_cohort =
      study.domains.empty() && study.features.empty() && is_cohort_folder(study.folder);
  if (shows_cohort) {
    add_analyses(content, files.folder(), 0);
    files.add_file(kReportFile, render_cohort_report({study.folder}, std::move(content)));
  } else {
    const Study opened(study, Need::anything, journal, call);
    add_analyses(content, files.folder(), opened.dataset().size());
    files.add_file(kReportFile, opened.report(std::move(content)));
  }
  files.commit();
  journal.note(fmt::format("Wrote {}", (files.folder() / kReportFile).string()));
}

}  // namespace parcella
