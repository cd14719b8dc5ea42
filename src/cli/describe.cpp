#include "cli/commands.hpp"
#include "cli/study.hpp"
#include "parcella/analysis/composition.hpp"
#include "parcella/analysis/markers.hpp"
#include "parcella/analysis/trajectory.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/names.hpp"
#include "parcella/store/analysis_files.hpp"

namespace parcella::cli {
namespace {

struct Settings : StudySettings {
  std::vector<std::string> skipped;
  std::string cell_types;
  ShapeOptions shapes;
  double outline_scale = 1;
  std::vector<std::string> measured;
  std::string embedding;
  TrajectoryOptions trajectory;
  StackOptions stack;
};

class Describer {
 public:
  Describer(const Settings& settings, const Invocation& call)
      : settings_(settings),
        journal_(call.journal),
        study_(open_study(settings, call)),
        dataset_(study_.dataset),
        domains_(study_.domains),
        files_(settings.folder, settings.domains) {}

  void run() {
    describe_composition();
    if (wants("markers") && study_.has_values()) describe_markers();
    if (!study_.has_values()) journal_.note("The result has no measurements, so no markers");
    if (wants("shapes")) describe_shapes();
    if (wants("trajectory")) describe_trajectory();
    if (wants("meshes")) describe_space();
    journal_.note(
        fmt::format("Wrote to {}: {}", files_.folder().string(), list_names(files_.commit(), 30)));
  }

 private:
  bool wants(std::string_view part) const { return !contains(settings_.skipped, part); }

  const Expression& expression() {
    if (!expression_) expression_ = make_expression(dataset_, study_.kind());
    return *expression_;
  }

  /// The part of the run's --features after `slot`, if it starts so.
  std::string used_from(std::string_view slot) const {
    const std::string& used = study_.run.read.features;
    return used.starts_with(slot) ? used.substr(slot.size()) : "";
  }

  std::string cell_type_column() const {
    if (!settings_.cell_types.empty()) return settings_.cell_types;
    for (const std::string& name : dataset_.annotations.names()) {
      if (used_from("obs/").empty() ? fold(name) == "celltype" : name == used_from("obs/"))
        return name;
    }
    return {};
  }

  void describe_composition() {
    const Graph& graph = study_.spatial.graph;
    files_.add_table("domains.csv", domain_overview(dataset_.samples, domains_, graph));
    files_.add_table("borders.csv", domain_borders(domains_, graph));
    files_.add_cell_groups(dataset_, domains_);
    const std::string column = cell_type_column();
    if (column.empty()) return;
    const Categorical types = to_categorical(dataset_.annotations.at(column));
    files_.add_table("cell_types.csv", cell_type_enrichment(dataset_.samples, domains_, types));
  }

  void describe_markers() {
    const auto stage = journal_.stage("markers");
    markers_ = find_markers(expression(), domains_);
    files_.add_table("markers.csv", *markers_);
    files_.add_table("autocorrelation.csv",
                     feature_autocorrelation(expression(), study_.spatial.graph));
  }

  void describe_shapes() {
    const auto stage = journal_.stage("shapes");
    const Shapes shapes = measure_shapes(dataset_, domains_, study_.spatial, settings_.shapes);
    files_.add_summaries(summarize(dataset_, domains_, shapes, study_.kind(), journal_));
    files_.add_outlines(dataset_, domains_, shapes, settings_.outline_scale);
    Categorical instances{shapes.cell_instances};
    for (std::size_t at = 0; at < shapes.instances.size(); ++at) {
      instances.levels.push_back(std::to_string(at + 1));
    }
    Table cells;
    cells.set("domain", domains_);
    cells.set("instance", std::move(instances));
    cells.set("border_distance", shapes.border_distances);
    files_.add_cell_table("cell_instances.csv", dataset_, cells);
    if (!study_.has_values()) return;
    const auto features = features_to_measure(expression(), domains_, settings_.measured,
                                              markers_ ? &*markers_ : nullptr);
    files_.add_table("instance_expression.csv",
                     instance_expression(shapes, expression(), features));
  }

  /// The named one, the method's own, the run's input, or else the features that methods cluster.
  Matrix<float> embedding() const {
    std::string name = settings_.embedding;
    if (name.starts_with("obsm/")) name.erase(0, 5);
    const auto& own = study_.result.embeddings;
    if (name.empty()) name = own.empty() ? used_from("obsm/") : own.begin()->first;
    std::vector<std::string> known;
    for (const auto* embeddings : {&own, &dataset_.embeddings}) {
      for (const auto& [key, matrix] : *embeddings) {
        if (key == name) return matrix;
        known.push_back(key);
      }
    }
    if (!name.empty()) {
      fail("there is no embedding '{}'; the result has: {}", name,
           known.empty() ? "none" : list_names(known));
    }
    if (study_.has_values()) return features_of(dataset_);
    const Categorical types = to_categorical(dataset_.annotations.at(used_from("obs/")));
    Dataset mixes = dataset_;
    mixes.values = Values::one_hot(types.codes, types.levels.size());
    mixes.feature_names = types.levels;
    mixes.kind = ValueKind::cell_types;
    return features_of(mixes);
  }

  Matrix<float> features_of(const Dataset& dataset) const {
    Journal told_before;
    const Tissue tissue = prepare_tissue(dataset, study_.options, told_before);
    return to_input_order(tissue, tissue.features);
  }

  void describe_trajectory() {
    const auto stage = journal_.stage("trajectory");
    TrajectoryOptions options = settings_.trajectory;
    options.seed = study_.options.seed;
    const Trajectory found = trace_trajectory(dataset_, domains_, embedding(), options, journal_);
    files_.add_table("paga.csv", found.paga);
    if (found.pseudotime.empty()) return;
    Table cells;
    cells.set("pseudotime", found.pseudotime);
    files_.add_cell_table("pseudotime.csv", dataset_, cells);
    files_.add_table("pseudotime_groups.csv", found.groups);
  }

  void describe_space() {
    const bool stacked = is_stack(dataset_, settings_.stack);
    if (!stacked && dataset_.coordinates.cols() == 2) return;
    const auto stage = journal_.stage("meshes");
    if (!stacked) {
      files_.add_meshes(mesh_volumes(dataset_, domains_, study_.spatial));
      return;
    }
    const Stack stack = register_sections(dataset_, domains_, settings_.stack, journal_);
    Table cells;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const Matrix<double> column(stack.coordinates.view().slice_cols(axis, axis + 1));
      cells.set(std::string(1, "xyz"[axis]),
                std::vector(column.flat().begin(), column.flat().end()));
    }
    files_.add_table("sections.csv", stack.sections);
    files_.add_cell_table("registered_cells.csv", dataset_, cells);
    files_.add_meshes(mesh_stack(stack, domains_, dataset_.um_per_unit));
  }

  const Settings& settings_;
  Journal& journal_;
  const Study study_;
  const Dataset& dataset_;
  const Categorical& domains_;
  AnalysisFiles files_;
  std::optional<Expression> expression_;
  std::optional<Table> markers_;
};

}  // namespace

Command describe_command() {
  const auto s = std::make_shared<Settings>();
  Command command{"describe", "Markers, instances, outlines, trajectory and meshes of a result",
                  study_options(*s)};
  command.add(value_options(*s));
  command.add(
      {{"--skip", &s->skipped, "Parts to leave out: markers, shapes, trajectory, meshes"},
       {"--cell-types", &s->cell_types, "The column of cell types; by default `cell_type`"},
       {"--min-instance-cells", &s->shapes.min_cells, "The fewest cells that make an instance"},
       {"--outline-scale", &s->outline_scale,
        "Multiplies the outlines' coordinates: the image's pixels per unit, for QuPath"},
       {"--measure", &s->measured,
        "The features to average per instance. By default a whole panel, or the best markers"}});
  command.add(
      {{"--embedding", &s->embedding, "An entry of obsm. By default what the method worked on"},
       {"--neighbors", &s->trajectory.neighbors, "The size of a neighbourhood, the cell included"},
       {"--root", &s->trajectory.root, "The domain where pseudotime starts"},
       {"--root-cell", &s->trajectory.root_cell, "Or the cell: ID, or SAMPLE/ID"},
       {"--group", &s->trajectory.group_key, "The column to score pseudotime by"}},
      "Trajectory");
  command.add({{"--section-spacing", &s->stack.spacing,
                "Stack the samples this far apart, in µm where the unit is known"},
               {"--sections", &s->stack.sections, "The samples to stack, lowest first"},
               {"!--no-align", &s->stack.align, "Take the sections as already lined up"},
               {"--flips", &s->stack.flips, "Allow for sections that lie face down"}},
              "Serial sections");
  command.run = [s](const Invocation& call) {
    const Names parts = {"markers", "shapes", "trajectory", "meshes"};
    for (std::string& part : s->skipped) part = parts[find_choice(parts, part, "--skip")];
    Describer(*s, call).run();
  };
  return command;
}

}  // namespace parcella::cli
