#include "parcella/workflow/study.hpp"

#include "io/files.hpp"
#include "parcella/analysis/composition.hpp"
#include "parcella/analysis/markers.hpp"
#include "parcella/methods/colors.hpp"
#include "parcella/methods/guide.hpp"
#include "parcella/store/folder_lock.hpp"
#include "parcella/workflow/method.hpp"
#include "store/cohort_folder.hpp"

namespace parcella {
namespace {

std::string without_alias(const std::string& features) {
  return features == "X" ? "" : features;
}

Record settings_of_run(const std::string& folder) {
  if (is_cohort_folder(folder)) {
    fail(
        "{} is a cohort, whose summaries are at its top and whose cells are in a result folder per "
        "sample; run this command on {}",
        folder, CohortFolder{folder}.result("NAME").string());
  }
  return read_run_json(folder).settings;
}

TissueOptions following_run(const Record& run_settings, const Record& given, bool has_run_values) {
  TissueOptions options;
  const OptionTable table = options_of(options);
  OptionTable inherited = table;
  std::erase_if(inherited, [&](const Option& option) {
    return option.traits.inherit == Inherit::never ||
           (option.traits.inherit == Inherit::with_values && !has_run_values);
  });
  configure(inherited, run_settings);
  configure(table, given);
  return options;
}

bool varies_within(const Categorical& column, const Categorical& samples) {
  std::vector<Index> seen(samples.levels.size(), kUnassigned);
  for (std::size_t cell = 0; cell < column.size(); ++cell) {
    if (column.codes[cell] < 0) continue;
    const Index earlier = std::exchange(seen[samples.codes[cell]], column.codes[cell]);
    if (earlier >= 0 && earlier != column.codes[cell]) return true;
  }
  return false;
}

}  // namespace

OptionTable options_of(StudyOptions& options) {
  return OptionTable{
             {"folder",
              &options.folder,
              "A result folder",
              {.is_required = true, .is_positional = true}},
             {"domains",
              &options.domains,
              "A column to take as the domains instead, such as domain_k8. Files then go to "
              "labels_COLUMN/",
              {.python = "key"}},
             {"features",
              &options.features,
              "The values to describe by: X, raw, layers/NAME or obs/COLUMN. By default the run's, "
              "or X if that used an embedding or cell types",
              {.python = "use_rep"}}} +
         in_group("Options",
                  select(options_of(options.tissue), {"normalize", "layout", "max_edge"}));
}

Study::Study(const StudyOptions& options, Need need, Journal& journal, const Invocation& call)
    : Study(
          settings_of_run(options.folder),
          [&](const std::optional<std::string>& features) {
            const FolderLock lock(options.folder, journal);
            return load_result(options.folder, {features.value_or(""), call.foreign}, journal);
          },
          options, need, journal, call) {}

Study::Study(const Record& run_settings, const Load& load, const StudyOptions& options, Need need,
             Journal& journal, const Invocation& call)
    : journal_(journal),
      run_features_(without_alias(options_from<ReadOptions>(run_settings).features)),
      domains_column_(options.domains),
      names_features_(!options.features.empty()) {
  check_ranges(options.tissue);
  const bool is_derived = !run_input("obsm/").empty() || !run_input("obs/").empty();
  std::string features = is_derived && need != Need::run_features ? "" : run_features_;
  if (!options.features.empty()) features = without_alias(options.features);
  loaded_ = load(need == Need::nothing ? std::nullopt : std::optional(features));
  if (need == Need::anything && !has_values() && is_derived && !names_features_) {
    loaded_ = load(features = run_features_);
  }
  given_ = given_settings(options.tissue, call);
  options_ = following_run(run_settings, given_, features == run_features_);
  domains_ = domains_column_.empty() ? result().domains : column(domains_column_);
  if (!domains_column_.empty()) check_domains(domains_, domains_column_);
}

std::string Study::run_input(std::string_view slot) const {
  return run_features_.starts_with(slot) ? run_features_.substr(slot.size()) : "";
}

Categorical Study::column(const std::string& name) const {
  const Column* own = result().columns.find(name);
  return to_categorical(own != nullptr ? *own : dataset().annotations.at(name));
}

const SpatialGraph& Study::spatial() {
  if (spatial_) return *spatial_;
  const auto stage = journal_.stage("spatial graph");
  return spatial_.emplace(spatial_graph(dataset().coordinates, dataset().samples,
                                        dataset().um_per_unit, options_.spatial, journal_));
}

const Expression& Study::expression() {
  if (!has_values()) fail("there is no main matrix; name other values with `features`");
  return expression_ ? *expression_ : expression_.emplace(make_expression(dataset(), kind()));
}

const Table& Study::markers() {
  return markers_ ? *markers_ : markers_.emplace(find_markers(expression(), domains_));
}

Table Study::overview() {
  return domain_overview(dataset().samples, domains_, spatial().graph);
}

Table Study::borders() {
  return domain_borders(domains_, spatial().graph);
}

Table Study::autocorrelation() {
  return feature_autocorrelation(expression(), spatial().graph);
}

std::string Study::cell_type_column() const {
  std::string used = run_input("obs/");
  if (dataset().annotations.find(used) != nullptr) return used;
  std::string best;
  for (const auto& [name, values] : dataset().annotations) {
    const int likeness = cell_type_likeness(name);
    if (likeness <= cell_type_likeness(best)) continue;
    // Under a looser name may be a type's score, or the sample's phenotype.
    const bool is_text =
        std::holds_alternative<Categorical>(values) || std::holds_alternative<Names>(values);
    if (fold(name) == "celltype" ||
        (is_text && varies_within(to_categorical(values), dataset().samples)))
      best = name;
  }
  return best;
}

Table Study::enrichment(const std::string& cell_types) const {
  const std::string name = cell_types.empty() ? cell_type_column() : cell_types;
  if (name.empty()) fail("there is no column 'cell_type'; name another with `cell_types`");
  return cell_type_enrichment(dataset().samples, domains_, column(name));
}

Shapes Study::shapes(const ShapeOptions& options) {
  return measure_shapes(dataset(), domains_, spatial(), options);
}

Table Study::instance_expression(const Shapes& shapes, const Names& features) {
  return parcella::instance_expression(
      shapes, expression(),
      features_to_measure(expression(), domains_, features, markers_ ? &*markers_ : nullptr));
}

Summaries Study::summaries(const Shapes& shapes) const {
  return summarize(dataset(), domains_, shapes, kind(), journal_);
}

Evaluation Study::evaluate(const std::string& truth) {
  return parcella::evaluate(column(truth), domains_, dataset().samples, spatial().graph);
}

Matrix<float> Study::embedding(std::string name) const {
  if (name.starts_with("obsm/")) name.erase(0, 5);
  for (const auto& [key, matrix] : result().embeddings) {
    if (name.empty() && !names_features_ && key.starts_with("X_")) name = key;
  }
  if (name.empty() && !names_features_) name = run_input("obsm/");
  Names known;
  for (const auto* embeddings : {&result().embeddings, &dataset().embeddings}) {
    for (const auto& [key, matrix] : *embeddings) {
      if (key == name) return matrix;
      known.push_back(key);
    }
  }
  if (!name.empty())
    fail("there is no embedding '{}'; the result has: {}", name, list_names(known));
  const auto features_of = [&](const Dataset& cells) {
    Journal unshown;
    const Tissue tissue = prepare_tissue(cells, options_, unshown);
    return to_input_order(tissue, tissue.features);
  };
  if (has_values() || run_input("obs/").empty()) return features_of(dataset());
  const Categorical types = column(run_input("obs/"));
  Dataset mixes = dataset();
  mixes.values = Values::one_hot(types.codes, types.levels.size());
  mixes.feature_names = types.levels;
  mixes.kind = ValueKind::cell_types;
  return features_of(mixes);
}

Trajectory Study::trajectory(const std::string& embedding_name, TrajectoryOptions options) const {
  check_ranges(options);
  options.seed = options_.seed;
  return trace_trajectory(dataset(), domains_, embedding(embedding_name), options, journal_);
}

Stack Study::stack(const StackOptions& options) const {
  return register_sections(dataset(), domains_, options, journal_);
}

Meshes Study::meshes(const StackOptions& options, Stack* stack) {
  if (!is_stack(dataset(), options)) {
    return dataset().coordinates.cols() == 2 ? Meshes()
                                             : mesh_volumes(dataset(), domains_, spatial());
  }
  Stack registered = this->stack(options);
  Meshes meshes = mesh_stack(registered, domains_, dataset().um_per_unit);
  if (stack != nullptr) *stack = std::move(registered);
  return meshes;
}

Reference Study::reference(const ReferenceOptions& options) const {
  warn_of_idle_options(given_, journal_);
  Reference reference =
      build_reference(dataset(), complete_labels(dataset(), domains_, options_, journal_), options_,
                      options, journal_);
  if (domains_column_.empty()) reference.colors = chosen_colors(result());
  return reference;
}

std::string Study::report(ReportContent content) const {
  const auto stage = journal_.stage("write report");
  content.run = run();
  content.kind = kind();
  if (content.colors.empty()) content.colors = colors_of(result(), domains_);
  if (domains_ == result().domains) return render_report(dataset(), result(), content);
  // The run's confidence, evidence and choices belong to its own domains.
  content.run.settings = content.run.choices = {};
  content.run.settings.set("domains", domains_column_);
  return render_report(dataset(), {.domains = domains_}, content);
}

}  // namespace parcella
