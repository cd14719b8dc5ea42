#include "parcella/core/error.hpp"
#include "parcella/store/analysis_files.hpp"
#include "parcella/workflow/analyses.hpp"
#include "parcella/workflow/profiles.hpp"
#include "store/cohort_folder.hpp"
#include "store/summary_files.hpp"

namespace parcella {
namespace {

Summaries find_summaries(const CompareResultOptions& options, Journal& journal,
                         const Invocation& call) {
  const std::string& folder = options.study.folder;
  // A cohort's folder holds a result per sample, and only their summaries itself.
  if (!is_cohort_folder(folder)) {
    Study study(options.study, Need::measurements, journal, call);
    const auto stage = journal.stage("summaries");
    auto zones = summarize_zones(study, options.axes, options.cell_types, journal);
    Summaries summaries = study.summaries(study.shapes(options.shapes));
    summaries.zones = std::move(zones);
    return summaries;
  }
  Record idle = changed_settings(options.study);
  idle.erase("folder");
  idle.update(changed_settings(options.shapes));
  if (!idle.empty()) {
    fail("a cohort is compared from its stored summaries; leave out `{}`", idle.begin()->first);
  }
  require_finished({folder});
  Summaries summaries = read_summaries(folder);
  summaries.zones =
      summarize_cohort_zones(options.study, options.axes, options.cell_types, journal, call);
  return summaries;
}

}  // namespace

OptionTable options_of(CompareResultOptions& options) {
  return options_of(options.study) + options_of(options.compare) + options_of(options.shapes) +
         OptionTable{{"samples",
                      &options.sheet,
                      "A table with a column sample and further columns to compare by",
                      {.is_path = true}},
                     {"cell_types", &options.cell_types,
                      "The column of cell types whose densities are compared along a margin or "
                      "depth; by default one named like cell_type"}} +
         options_of(options.axes);
}

Comparison compare_result(const CompareResultOptions& options, Journal& journal,
                          const Invocation& call) {
  check_ranges(options);
  AnalysisFiles files(options.study.folder, options.study.domains, journal);
  Summaries summaries = find_summaries(options, journal, call);
  if (!options.sheet.empty()) annotate_samples(summaries.samples, options.sheet, journal);
  Comparison comparison = compare(summaries, options.compare, journal);
  files.add_comparison(comparison);
  files.commit();
  journal.note(fmt::format("Wrote {} tests to {} in {}", comparison.tests.rows(), kComparisonFile,
                           files.folder().string()));
  return comparison;
}

}  // namespace parcella
