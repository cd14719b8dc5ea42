#include "parcella/workflow/edit.hpp"

#include "io/files.hpp"
#include "parcella/methods/checks.hpp"
#include "parcella/methods/edit.hpp"
#include "parcella/readers/marks.hpp"
#include "parcella/store/reference_file.hpp"
#include "parcella/store/staging.hpp"
#include "parcella/workflow/reference.hpp"
#include "store/changed_results.hpp"
#include "store/cohort_folder.hpp"

namespace parcella {
namespace {

/// As `find_domains` noted them. run.json has them among all the other options.
Record shaping_settings_of(const RunRecord& run) {
  OptionTable own;
  const auto methods = all_methods();
  const auto method = std::ranges::find(methods, run.method, &Method::name);
  if (method != methods.end()) configure(own = method->options, run.settings);
  return shaping_settings(run.read, options_from<TissueOptions>(run.settings), own);
}

}  // namespace

void inherit_reference(DomainResult& result, const Reference& earlier, const Marks& marks) {
  if (earlier.encoder) {
    result.encoder = std::make_shared<const Encoder>(*earlier.encoder);
    result.encoder_input = std::make_shared<const FeatureModel>(earlier.encoder_input);
  }
  if (result.method != "extend" || !marks.marks.empty()) return;
  NameMap names;
  for (const auto& [old, name] : marks.rename) {
    if (contains(earlier.domains, trim(old))) names.emplace(trim(old), trim(name));
  }
  Reference renamed = edit_reference(earlier, names, {});
  for (const auto& [domain, color] : chosen_colors(result)) renamed.colors[domain] = color;
  result.reference = std::make_shared<const Reference>(std::move(renamed));
}

Correction::Correction(const StudyOptions& options, Journal& journal, const Invocation& call)
    : folder_(options.folder),
      journal_(journal),
      call_(call),
      study_(options, Need::run_features, journal, call) {}

DomainResult Correction::edit(const Marks& marks) {
  return edit_domains(study_.dataset(), study_.result(), marks, journal_);
}

void Correction::prepare() {
  if (guide_) return;
  // The run has already warned of what there is to say about its cells.
  Journal unshown;
  const auto stage = journal_.stage("prepare for marks");
  guide_.emplace(study_.dataset(), study_.options(), unshown);
}

DomainResult Correction::guide(const Marks& marks) {
  if (marks.marks.empty()) return edit(marks);
  prepare();
  return guide_->fit(study_.result(), marks, journal_);
}

void Correction::write(const fs::path& folder, const DomainResult& result, const Marks& marks,
                       const OutputOptions& output) {
  const Dataset& dataset = study_.dataset();
  RunRequest request = study_.run();
  request.arguments = call_.arguments;
  request.read.foreign = call_.foreign;
  request.settings.update(settings_of(output));
  Journal record;
  copy_findings(study_.run(), record);
  record.record("corrected_from", fs::canonical(folder_).filename().string());

  DomainResult whole = result;
  whole.settings = shaping_settings_of(study_.run());
  if (!whole.layout) {
    Journal unshown;
    Tissue tissue = lay_out_tissue(dataset, study_.options(), unshown);
    reconcile_samples(tissue, dataset, unshown);
    whole.layout = layout_of(tissue);
  }
  whole.tables["domain_checks"] = check_domains(dataset, whole, study_.options());
  if (fs::exists(folder_ / kReferenceFile) && !has_changed_labels(folder_)) {
    inherit_reference(whole, read_reference(folder_ / kReferenceFile), marks);
  }

  OutputOptions rest = output;
  if (fs::exists(folder_ / kResultFile) && std::erase(rest.files, "h5ad") > 0) {
    amend_result_h5ad(folder_, folder, whole, record);
  }
  write_file(folder / kMarksFile, to_geojson(marks));
  write_outputs(folder, rest, request, dataset, whole, record);
}

void Correction::save(const DomainResult& result, const Marks& marks, const OutputOptions& output) {
  auto inputs = study_.run().inputs;
  inputs.push_back(folder_);
  StagedFolder folder(output.folder, output.force, inputs);
  write(folder.path(), result, marks, output);
  folder.commit();
  journal_.note(fmt::format("{}, written to {}", counted(result.domains.levels.size(), "domain"),
                            output.folder));
}

OptionTable options_of(EditOptions& options) {
  return OptionTable{{"folder",
                      &options.folder,
                      "A result folder",
                      {.is_path = true, .is_required = true, .is_positional = true}}} +
         options_of(options.output) +
         OptionTable{
             {"rename", &options.rename, "OLD=NEW; domains that get one name are merged"},
             {"color", &options.colors, "NAME=#rrggbb", {.python = "colors"}},
             {"level", &options.level,
              "Take another level as the domains: coarse, fine or a number of domains"},
             {"regions",
              &options.regions,
              "GeoJSON from QuPath or the report, or a table of cells. The cells of each shape get "
              "its class",
              {.is_path = true}},
             {"regions_scale",
              &options.regions_scale,
              "The length of the regions' unit, in the cells' unit",
              {kPositive}}};
}

DomainResult edit_result(const EditOptions& options, Journal& journal, const Invocation& call) {
  check_ranges(options);
  Marks marks = read_marks(options.regions, options.regions_scale, call.foreign);
  if (!options.level.empty()) marks.level = options.level;
  for (const auto& [old, name] : parse_pairs(options.rename, "rename")) marks.rename[old] = name;
  const NameMap colors = parse_pairs(options.colors, "color");
  for (const auto& [domain, color] : colors) marks.colors[domain] = color;
  EditOptions copy = options;
  check_output_folder(options.output.folder, options.output.force, paths_in(options_of(copy)));

  Correction correction({.folder = options.folder}, journal, call);
  DomainResult result = correction.edit(marks);
  check_recolored(result, marks.rename, colors);
  correction.save(result, marks, options.output);
  return result;
}

void check_recolored(const DomainResult& result, const NameMap& rename, const NameMap& colors) {
  for (const auto& [domain, color] : colors) {
    if (contains(result.domains.levels, trim(domain)) || rename.contains(domain)) continue;
    fail("`color` names '{}', but the domains are: {}", domain,
         list_names(result.domains.levels, 30));
  }
}

}  // namespace parcella
