#include "parcella/analysis/evaluate.hpp"

#include "cli/commands.hpp"
#include "cli/study.hpp"
#include "parcella/io/analysis_files.hpp"

namespace parcella::cli {

Command evaluate_command() {
  struct Settings : StudySettings {
    std::string truth;
  };
  const auto s = std::make_shared<Settings>();
  Command command{"evaluate", "Score a result's domains against an annotation", study_options(*s)};
  command.add({{"--truth", &s->truth, "The column with the annotation", Need::required}});
  command.run = [s](const Invocation& call) {
    const Study study = open_study(*s, call);
    const Evaluation evaluation =
        evaluate(to_categorical(study.dataset.annotations.at(s->truth)), study.domains,
                 study.dataset.samples, study.spatial.graph);
    AnalysisFiles files(s->folder, s->domains);
    files.add_table("evaluation.csv", evaluation.scores);
    files.add_table("evaluation_classes.csv", evaluation.classes);
    files.commit();
    print_table(evaluation.scores, evaluation.scores.names(),
                first_indices(evaluation.scores.rows()));
  };
  return command;
}

}  // namespace parcella::cli
