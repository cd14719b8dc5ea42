#include "parcella/analysis/evaluate.hpp"

#include "cli/commands.hpp"
#include "cli/print_table.hpp"
#include "cli/study.hpp"
#include "core/text_index.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/store/analysis_files.hpp"
#include "store/cohort_folder.hpp"

namespace parcella::cli {
namespace {

struct Settings : StudySettings {
  std::string truth;
};

Evaluation evaluate_result(const Settings& settings, const Invocation& call) {
  const Study study = open_study(settings, call);
  return evaluate(to_categorical(study.dataset.annotations.at(settings.truth)), study.domains,
                  study.dataset.samples, study.spatial.graph);
}

Categorical recoded(const Categorical& column, Dictionary& levels) {
  std::vector<Index> codes;
  levels.append(column, codes);
  return {std::move(codes), levels.levels()};
}

/// Holds one sample at a time. Often only some of a cohort's samples are annotated.
Evaluation evaluate_cohort(const Settings& settings, const Invocation& call) {
  const CohortFolder folder{settings.folder};
  const Names names = finished_samples(folder);
  const auto stage = call.journal.stage("evaluate samples");
  Evaluator evaluator;
  Dictionary classes;
  Dictionary domains;
  Names unannotated;
  for (std::size_t at = 0; at < names.size(); ++at) {
    check_interrupt();
    stage.progress(static_cast<double>(at) / static_cast<double>(names.size()), names[at]);
    StudySettings own = settings;
    own.folder = folder.result(names[at]);
    Journal told_before;
    const Study study = open_study(own, {told_before, call.host, call.arguments});
    const Dataset& dataset = study.dataset;
    const bool is_annotated = dataset.annotations.find(settings.truth) != nullptr;
    if (!is_annotated) unannotated.push_back(names[at]);
    // If no sample has the column, `at` fails with the columns that there are.
    const Categorical truth = is_annotated || unannotated.size() == names.size()
                                  ? to_categorical(dataset.annotations.at(settings.truth))
                                  : Categorical{std::vector(dataset.size(), kUnassigned)};
    evaluator.add(recoded(truth, classes), recoded(study.domains, domains), dataset.samples,
                  study.spatial.graph);
  }
  if (!unannotated.empty()) {
    call.journal.warn(fmt::format("not scored, as they have no column '{}': {}", settings.truth,
                                  list_names(unannotated)));
  }
  return evaluator.finish();
}

}  // namespace

Command evaluate_command() {
  const auto s = std::make_shared<Settings>();
  Command command{"evaluate", "Score a result's domains against an annotation", study_options(*s)};
  command.add({{"--truth", &s->truth, "The column with the annotation", Need::required}});
  command.run = [s](const Invocation& call) {
    const Evaluation evaluation =
        is_cohort_folder(s->folder) ? evaluate_cohort(*s, call) : evaluate_result(*s, call);
    AnalysisFiles files(s->folder, s->domains);
    files.add_table(kEvaluationFile, evaluation.scores);
    files.add_table(kEvaluationClassesFile, evaluation.classes);
    files.commit();
    print_table(evaluation.scores, evaluation.scores.names(),
                first_indices(evaluation.scores.rows()));
  };
  return command;
}

}  // namespace parcella::cli
