#include "parcella/io/csv_writer.hpp"
#include "parcella/store/analysis_files.hpp"
#include "parcella/workflow/analyses.hpp"
#include "workflow/cohort_report.hpp"

namespace parcella {
namespace {

/// What `compare` left in the folder, if anything.
Comparison read_comparison(const std::filesystem::path& folder) {
  const auto read = [&](const char* file) {
    if (!std::filesystem::exists(folder / file)) return Table();
    // Names stay text even where they look like numbers.
    return read_csv(folder / file,
                    {"by", "domain", "measure", "group", "group_a", "group_b", "replicate"});
  };
  return {read(kComparisonFile), read(kComparisonValuesFile)};
}

}  // namespace

OptionTable options_of(ReportOptions& options) {
  return select(options_of(options.study), {"folder", "domains", "features", "normalize"}) +
         options_of(options.content);
}

void report_result(const ReportOptions& options, Journal& journal, const Invocation& call) {
  check_ranges(options);
  const StudyOptions& study = options.study;
  AnalysisFiles files(study.folder, study.domains, journal);
  ReportContent content = options.content;
  content.comparison = read_comparison(files.folder());
  const bool shows_cohort =
      study.domains.empty() && study.features.empty() && is_cohort_folder(study.folder);
  files.add_file(kReportFile,
                 shows_cohort
                     ? render_cohort_report({study.folder}, std::move(content))
                     : Study(study, Need::anything, journal, call).report(std::move(content)));
  files.commit();
  journal.note(fmt::format("Wrote {}", (files.folder() / kReportFile).string()));
}

}  // namespace parcella
