#include "io/files.hpp"
#include "parcella/readers/marks.hpp"
#include "parcella/store/staging.hpp"
#include "parcella/workflow/edit.hpp"
#include "store/run_json.hpp"

namespace parcella {
namespace {

void check_options(const GuideOptions& options) {
  if (options.labels.empty() != options.marks.empty()) return;
  fail("say where the marks are with one of `labels` and `marks`");
}

/// A result's cells and values are those of its run, so other options would go unheeded.
void check_as_in_run(const RunOptions& given, const RunRecord& run, const Invocation& call) {
  Record settings = given_settings(given.read, call);
  settings.update(given_settings(given.tissue, call));
  settings.erase("regions_scale");
  for (const auto& [name, value] : settings) {
    const Value* earlier = run.settings.find(name);
    if (earlier != nullptr && *earlier == value) continue;
    fail("a result keeps the `{}` of its run; leave it out, or give the data instead of the folder",
         name);
  }
}

DomainResult guide_folder(const RunOptions& run, const GuideOptions& options, Journal& journal,
                          const Invocation& call) {
  check_options(options);
  check_ranges(run);
  Marks marks = read_marks(options.marks, run.read.regions_scale, call.foreign);
  std::vector<fs::path> inputs(options.marks.begin(), options.marks.end());
  inputs.emplace_back(run.inputs.front());
  check_output_folder(run.output.folder, run.output.force, inputs);

  Correction correction({.folder = run.inputs.front()}, journal, call);
  const Study& study = correction.study();
  check_as_in_run(run, study.run(), call);
  if (!options.labels.empty())
    marks.marks = to_marks(study.dataset(), study.column(options.labels));
  if (!options.labels.empty() && marks.marks.empty()) {
    fail("the column '{}' is empty; give a few cells of each domain its name", options.labels);
  }
  DomainResult result = correction.guide(marks);
  correction.save(result, marks, run.output);
  return result;
}

}  // namespace

OptionTable options_of(GuideOptions& options) {
  return in_group(
      "Marks",
      {{"labels", &options.labels, "A column that names the domain of a few cells"},
       {"marks",
        &options.marks,
        "GeoJSON from QuPath or the page, or a table of sample, domain, and cell_id or x and y",
        {.is_path = true}}});
}

Method guide_method(GuideOptions options, Marks drawn) {
  const auto own = std::make_shared<GuideOptions>(std::move(options));
  const auto marks = std::make_shared<Marks>(std::move(drawn));
  const auto prepare = [own, marks](ReadOptions& read) {
    if (marks->marks.empty()) check_options(*own);
    if (!own->marks.empty()) *marks = read_marks(own->marks, read.regions_scale, read.foreign);
    if (!own->labels.empty()) read.annotations.push_back(own->labels);
  };
  const auto run = [own, marks](const Dataset& dataset, const TissueOptions& tissue,
                                Journal& journal) {
    Marks all = *marks;
    if (!own->labels.empty()) {
      all.marks = to_marks(dataset, to_categorical(dataset.annotations.at(own->labels)));
    }
    return guide(dataset, all, tissue, journal);
  };
  return {"guide", "Find domains from a few marked cells", options_of(*own), prepare, run};
}

DomainResult guide_result(const RunOptions& run, const GuideOptions& options, Journal& journal,
                          const Invocation& call) {
  if (run.inputs.size() == 1 && listed_files(run.inputs.front())) {
    return guide_folder(run, options, journal, call);
  }
  return run_method(guide_method(options), run, journal, call);
}

}  // namespace parcella
