#include "parcella/report/report.hpp"

#include "cli/cohort_report.hpp"
#include "cli/commands.hpp"
#include "cli/study.hpp"
#include "parcella/core/error.hpp"
#include "parcella/io/csv_writer.hpp"
#include "parcella/store/analysis_files.hpp"

namespace parcella::cli {
namespace {

struct Settings : StudySettings {
  ReportContent content;
};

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

/// Where the input has no main matrix, the run's embedding or cell types are all there is to show.
Study load_with_values(StudySettings settings, const Invocation& call) {
  Study study = load_study(settings, call);
  if (study.has_values() || study.run.read.features.empty()) return study;
  settings.features = study.run.read.features;
  return load_study(settings, call);
}

std::string render(const Settings& settings, ReportContent content, const Invocation& call) {
  const bool wants_stored_values = settings.domains.empty() && settings.features.empty();
  if (wants_stored_values && is_cohort_folder(settings.folder)) {
    return render_cohort_report({settings.folder}, std::move(content));
  }
  Study study = load_with_values(settings, call);
  content.run = study.run;
  content.kind = study.kind();
  if (study.domains != study.result.domains) {
    // The run's confidence, evidence and choices belong to its own domains.
    study.result = {.domains = std::move(study.domains)};
    content.run.settings = {{"domains", settings.domains}};
    content.run.choices.clear();
  }
  const auto stage = call.journal.stage("write report");
  return render_report(study.dataset, study.result, content);
}

void rewrite_report(const Settings& settings, const Invocation& call) {
  AnalysisFiles files(settings.folder, settings.domains);
  ReportContent content = settings.content;
  content.comparison = read_comparison(files.folder());
  files.add_file(kReportFile, render(settings, std::move(content), call));
  files.commit();
  call.journal.note(fmt::format("Wrote {}", (files.folder() / kReportFile).string()));
}

}  // namespace

Command report_command() {
  const auto s = std::make_shared<Settings>();
  Command command{"report", "Write report.html again, with any comparison made since",
                  study_options(*s)};
  command.add({{"--title", &s->content.title, "The page's heading; by default the inputs' names"},
               {"--show", &s->content.features, "Features to map beside the domains' markers"},
               {"--max-cells", &s->content.most_cells, "Beyond these, the maps show a draw"}});
  command.add(value_options(*s));
  command.run = [s](const Invocation& call) { rewrite_report(*s, call); };
  return command;
}

}  // namespace parcella::cli
