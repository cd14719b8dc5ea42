#include "cli/study.hpp"

#include "cli/read_options.hpp"
#include "parcella/analysis/composition.hpp"
#include "parcella/core/error.hpp"
#include "store/cohort_folder.hpp"

namespace parcella::cli {
namespace {

TissueOptions options_of(const RunRecord& run) {
  const auto choice_of = [&]<class Enum>(const char* name, Enum& value) {
    if (const auto text = setting_of<std::string>(run, name))
      value = parse_choice<Enum>(*text, name);
  };
  TissueOptions options;
  FeatureOptions& features = options.features;
  choice_of("layout", options.spatial.layout);
  choice_of("normalize", features.normalize);
  choice_of("batch_correction", features.batch_correction);
  options.spatial.max_edge = setting_of<double>(run, "max_edge");
  options.seed = setting_of<std::int64_t>(run, "seed").value_or(options.seed);
  features.batch_key = setting_of<std::string>(run, "batch_key").value_or("");
  features.min_counts = setting_of<double>(run, "min_counts").value_or(features.min_counts);
  features.variable_genes = static_cast<int>(
      setting_of<std::int64_t>(run, "variable_genes").value_or(features.variable_genes));
  features.exclude =
      setting_of<std::vector<std::string>>(run, "exclude").value_or(features.exclude);
  return options;
}

Categorical choose_domains(const LoadedResult& loaded, const std::string& column) {
  if (column.empty()) return loaded.result.domains;
  const Column* own = loaded.result.columns.find(column);
  Categorical domains =
      to_categorical(own != nullptr ? *own : loaded.dataset.annotations.at(column));
  check_domains(domains, column);
  return domains;
}

}  // namespace

std::vector<Option> study_options(StudySettings& settings) {
  return {{"folder", &settings.folder, "A result folder", Need::required},
          {"--domains", &settings.domains,
           "A column to take as the domains instead, such as domain_k8. Files then go to "
           "labels_COLUMN/"}};
}

std::vector<Option> value_options(StudySettings& settings) {
  return {{"--features", &settings.features,
           "The values to describe by: X, raw, layers/NAME or obs/COLUMN. By default the run's, or "
           "X if that used an embedding or cell types"},
          {"--normalize", choice(settings.normalize), "What those values are"}};
}

Study load_study(const StudySettings& settings, const Invocation& invocation) {
  if (is_cohort_folder(settings.folder)) {
    fail(
        "{} is a cohort, whose summaries are at its top and whose cells are in a result folder per "
        "sample; run this command on {}",
        settings.folder, CohortFolder{settings.folder}.result("NAME").string());
  }
  const std::string used = read_run_json(settings.folder).read.features;
  const bool is_derived = used.starts_with("obsm/") || used.starts_with("obs/");
  std::string features = is_derived ? "" : used;
  if (!settings.features.empty()) features = settings.features == "X" ? "" : settings.features;

  Study study{load_result(settings.folder, invocation, features)};
  study.domains = choose_domains(study, settings.domains);
  study.options = options_of(study.run);
  if (features != used || settings.normalize != ValueKind::automatic) {
    study.options.features.normalize = settings.normalize;
  }
  return study;
}

Study open_study(const StudySettings& settings, const Invocation& invocation) {
  Study study = load_study(settings, invocation);
  const auto stage = invocation.journal.stage("spatial graph");
  const Dataset& dataset = study.dataset;
  study.spatial = spatial_graph(dataset.coordinates, dataset.samples, dataset.um_per_unit,
                                study.options.spatial, invocation.journal);
  return study;
}

}  // namespace parcella::cli
