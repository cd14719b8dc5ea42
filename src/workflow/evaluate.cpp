#include "core/text_index.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/store/analysis_files.hpp"
#include "parcella/workflow/analyses.hpp"
#include "store/cohort_folder.hpp"

namespace parcella {
namespace {

Categorical recoded(const Categorical& column, Dictionary& levels) {
  std::vector<Index> codes;
  levels.append(column, codes);
  return {std::move(codes), levels.levels()};
}

/// Holds one sample at a time. Often only some of a cohort's samples are annotated.
Evaluation evaluate_cohort(const EvaluateOptions& options, Journal& journal,
                           const Invocation& call) {
  const CohortFolder folder{options.study.folder};
  const Names names = finished_samples(folder);
  const auto stage = journal.stage("evaluate samples");
  Evaluator evaluator;
  Dictionary classes;
  Dictionary domains;
  Names unannotated;
  for (std::size_t at = 0; at < names.size(); ++at) {
    check_interrupt();
    stage.progress(static_cast<double>(at) / static_cast<double>(names.size()), names[at]);
    StudyOptions own = options.study;
    own.folder = folder.result(names[at]);
    Journal unshown;
    Study study(own, Need::nothing, unshown, call);
    const Dataset& dataset = study.dataset();
    const bool is_annotated = dataset.annotations.find(options.truth) != nullptr;
    if (!is_annotated) unannotated.push_back(names[at]);
    // If no sample has the column, `column` fails with those that there are.
    const Categorical truth = is_annotated || unannotated.size() == names.size()
                                  ? study.column(options.truth)
                                  : Categorical{std::vector(dataset.size(), kUnassigned)};
    evaluator.add(recoded(truth, classes), recoded(study.domains(), domains), dataset.samples,
                  study.spatial().graph);
  }
  if (!unannotated.empty()) {
    journal.warn(fmt::format("not scored, as they have no column '{}': {}", options.truth,
                             list_names(unannotated)));
  }
  return evaluator.finish();
}

}  // namespace

OptionTable options_of(EvaluateOptions& options) {
  return select(options_of(options.study), {"folder", "domains", "layout", "max_edge"}) +
         OptionTable{
             {"truth", &options.truth, "The column with the annotation", {.is_required = true}}};
}

Evaluation evaluate_result(const EvaluateOptions& options, Journal& journal,
                           const Invocation& call) {
  AnalysisFiles files(options.study.folder, options.study.domains, journal);
  Evaluation evaluation =
      is_cohort_folder(options.study.folder)
          ? evaluate_cohort(options, journal, call)
          : Study(options.study, Need::nothing, journal, call).evaluate(options.truth);
  files.add_table(kEvaluationFile, evaluation.scores);
  files.add_table(kEvaluationClassesFile, evaluation.classes);
  files.commit();
  return evaluation;
}

}  // namespace parcella
