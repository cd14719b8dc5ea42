#include "parcella/analysis/compare.hpp"

#include <cmath>

#include "cli/commands.hpp"
#include "cli/print_table.hpp"
#include "cli/study.hpp"
#include "parcella/core/error.hpp"
#include "parcella/store/analysis_files.hpp"
#include "store/cohort_folder.hpp"
#include "store/summary_files.hpp"

namespace parcella::cli {
namespace {

struct Settings : StudySettings {
  CompareOptions compare;
  ShapeOptions shapes;
  std::string sheet;
};

Summaries find_summaries(const Settings& settings, const Invocation& call) {
  // A cohort's folder holds a result per sample, and only their summaries itself.
  if (!is_cohort_folder(settings.folder)) {
    const Study study = open_study(settings, call);
    const auto stage = call.journal.stage("summaries");
    const Shapes shapes =
        measure_shapes(study.dataset, study.domains, study.spatial, settings.shapes);
    return summarize(study.dataset, study.domains, shapes, study.kind(), call.journal);
  }
  if (!settings.domains.empty() || !settings.features.empty() ||
      settings.normalize != ValueKind::automatic ||
      settings.shapes.min_cells != ShapeOptions().min_cells) {
    fail(
        "a cohort is compared from its stored summaries; leave out --domains, --features, "
        "--normalize and --min-instance-cells");
  }
  require_finished({settings.folder});
  return read_summaries(settings.folder);
}

void print_strongest(const Table& tests) {
  constexpr std::size_t kShown = 15;
  const auto& p_values = std::get<std::vector<double>>(tests.at("p_value"));
  auto rows = first_indices(tests.rows());
  std::erase_if(rows, [&](Index row) { return std::isnan(p_values[row]); });
  if (rows.empty()) return;
  std::stable_sort(rows.begin(), rows.end(),
                   [&](Index a, Index b) { return p_values[a] < p_values[b]; });
  rows.resize(std::min(rows.size(), kShown));
  print_table(tests,
              {"family", "domain", "measure", "test", "group_a", "group_b", "mean_a", "mean_b",
               "effect", "p_value", "p_adjusted"},
              rows);
}

}  // namespace

Command compare_command() {
  const auto s = std::make_shared<Settings>();
  Command command{"compare", "Test domain shares, shapes and expression between groups of samples",
                  study_options(*s)};
  command.add(
      {{"--by", &s->compare.by, "The column with each sample's group", Need::required},
       {"--order", &s->compare.order,
        "The groups to compare, baseline first. Three or more are tested for a trend"},
       {"--donor-key", &s->compare.donor_key,
        "The column of donors, who are then the replicates. By default one named like donor, "
        "patient or subject"},
       {"--test", choice(s->compare.test), "By default Welch's t, wilcoxon for pairs, or trend"},
       {"--samples", &s->sheet, "A table with a column `sample` and further columns to compare by"},
       {"--min-cells", &s->compare.min_cells, "The fewest cells that give a domain's expression"},
       {"--min-instance-cells", &s->shapes.min_cells, "The fewest cells that make an instance"}});
  command.add(value_options(*s));
  command.run = [s](const Invocation& call) {
    CompareOptions options = s->compare;
    const auto run_donors = setting_of<std::string>(read_run_json(s->folder), "donor_key");
    if (options.donor_key.empty()) options.donor_key = run_donors.value_or("");
    Summaries summaries = find_summaries(*s, call);
    if (!s->sheet.empty()) annotate_samples(summaries.samples, s->sheet, call.journal);
    const Comparison comparison = compare(summaries, options, call.journal);
    AnalysisFiles files(s->folder, s->domains);
    files.add_comparison(comparison);
    files.commit();
    print_strongest(comparison.tests);
    call.journal.note(fmt::format("Wrote {} tests to {} in {}", comparison.tests.rows(),
                                  kComparisonFile, files.folder().string()));
  };
  return command;
}

}  // namespace parcella::cli
