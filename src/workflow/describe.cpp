#include "parcella/core/error.hpp"
#include "parcella/methods/colors.hpp"
#include "parcella/readers/gmt.hpp"
#include "parcella/store/analysis_files.hpp"
#include "parcella/workflow/analyses.hpp"
#include "parcella/workflow/profiles.hpp"

namespace parcella {
namespace {

void describe_composition(Study& study, const DescribeOptions& options, AnalysisFiles& files) {
  files.add_table("domains.csv", study.overview());
  files.add_table("borders.csv", study.borders());
  files.add_cell_groups(study.dataset(), study.domains());
  if (options.cell_types.empty() && study.cell_type_column().empty()) return;
  files.add_table("cell_types.csv", study.enrichment(options.cell_types));
}

void describe_axes(Study& study, const DescribeOptions& options, AnalysisFiles& files,
                   Journal& journal) {
  for (const Axis& axis : find_axes(study, options.axes, journal)) {
    const auto stage = journal.stage(axis.name);
    const Profiles found = profile_along(study, axis, options.cell_types, options.measured);
    files.add_cell_table(fmt::format("cell_{}s.csv", axis.name), study.dataset(),
                         cell_columns(axis));
    files.add_table(axis.name + "_bands.csv", found.bands);
    files.add_table(axis.name + "_profile.csv", found.profile);
    if (!found.features.empty()) files.add_table(axis.name + "_features.csv", found.features);
  }
}

void describe_markers(Study& study, const DescribeOptions& /*options*/, AnalysisFiles& files) {
  if (!study.has_values()) return;
  files.add_table("markers.csv", study.markers());
  files.add_table("autocorrelation.csv", study.autocorrelation());
}

void describe_shapes(Study& study, const DescribeOptions& options, AnalysisFiles& files) {
  const Shapes shapes = study.shapes(options.shapes);
  files.add_summaries(study.summaries(shapes));
  files.add_outlines(study.dataset(), study.domains(), shapes, options.outline_scale,
                     colors_of(study.result(), study.domains()));
  Categorical instances{shapes.cell_instances};
  for (std::size_t at = 0; at < shapes.instances.size(); ++at) {
    instances.levels.push_back(std::to_string(at + 1));
  }
  Table cells;
  cells.set("domain", study.domains());
  cells.set("instance", std::move(instances));
  for (const auto& [name, column] :
       measure_distances(study.dataset(), study.domains(), study.spatial()))
    cells.set(name, column);
  files.add_cell_table("cell_instances.csv", study.dataset(), cells);
  if (!study.has_values()) return;
  files.add_table("instance_expression.csv", study.instance_expression(shapes, options.measured));
}

void describe_trajectory(Study& study, const DescribeOptions& options, AnalysisFiles& files) {
  const Trajectory found = study.trajectory(options.embedding, options.trajectory);
  files.add_table("paga.csv", found.paga);
  if (found.pseudotime.empty()) return;
  Table cells;
  cells.set("pseudotime", found.pseudotime);
  files.add_cell_table("pseudotime.csv", study.dataset(), cells);
  files.add_table("pseudotime_groups.csv", found.groups);
}

void describe_meshes(Study& study, const DescribeOptions& options, AnalysisFiles& files) {
  Stack stack;
  files.add_meshes(study.meshes(options.stack, &stack));
  if (stack.coordinates.empty()) return;
  Table cells;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Matrix<double> column(stack.coordinates.view().slice_cols(axis, axis + 1));
    cells.set(std::string(1, "xyz"[axis]), std::vector(column.flat().begin(), column.flat().end()));
  }
  files.add_table("sections.csv", stack.sections);
  files.add_cell_table("registered_cells.csv", study.dataset(), cells);
}

struct Part {
  const char* name;
  void (*describe)(Study&, const DescribeOptions&, AnalysisFiles&);
};

/// Those that can be skipped.
constexpr Part kParts[] = {{"markers", describe_markers},
                           {"shapes", describe_shapes},
                           {"trajectory", describe_trajectory},
                           {"meshes", describe_meshes}};

}  // namespace

OptionTable options_of(DescribeOptions& options) {
  Names parts;
  for (const Part& part : kParts) parts.emplace_back(part.name);
  return options_of(options.study) + options_of(options.shapes) +
         OptionTable{
             {"skip", &options.skipped, "Parts to leave out", {.among = parts}},
             {"cell_types", &options.cell_types,
              "The column of cell types; by default one named like cell_type"},
             {"gene_sets",
              &options.gene_sets,
              "A GMT file of gene sets to score in each domain",
              {.is_path = true}},
             {"outline_scale",
              &options.outline_scale,
              "The image's pixels per unit of the coordinates, for the outlines, where the input "
              "does not say",
              {kPositive, "scale"}},
             {"measure",
              &options.measured,
              "The features to average per instance and along profiles. By default a whole panel "
              "of up to 100, or the most telling genes",
              {.python = "features"}},
             {"embedding",
              &options.embedding,
              "An entry of obsm. By default what the method worked on",
              {},
              "Trajectory"}} +
         options_of(options.trajectory) + options_of(options.axes) + options_of(options.stack);
}

Names describe_result(const DescribeOptions& options, Journal& journal, const Invocation& call) {
  check_ranges(options);
  const GeneSets sets = options.gene_sets.empty() ? GeneSets() : read_gmt(options.gene_sets);
  AnalysisFiles files(options.study.folder, options.study.domains, journal);
  Study study(options.study, Need::measurements, journal, call);
  if (!study.has_values()) journal.note("The result has no measurements, so no markers");
  describe_axes(study, options, files, journal);
  describe_composition(study, options, files);
  if (!sets.empty()) {
    files.add_table("gene_sets.csv",
                    score_gene_sets(study.dataset(), study.markers(), sets, journal));
  }
  for (const Part& part : kParts) {
    if (contains(options.skipped, part.name)) continue;
    const auto stage = journal.stage(part.name);
    part.describe(study, options, files);
  }
  Names written = files.commit();
  journal.note(fmt::format("Wrote to {}: {}", files.folder().string(), list_names(written, 30)));
  return written;
}

}  // namespace parcella
