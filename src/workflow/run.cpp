#include "parcella/workflow/run.hpp"

#include "io/files.hpp"
#include "parcella/methods/colors.hpp"
#include "parcella/report/report.hpp"
#include "parcella/store/reference_file.hpp"
#include "parcella/store/staging.hpp"

namespace parcella {

OptionTable options_of(OutputOptions& options) {
  return {
      {"output", &options.folder, "The folder to write", {.letter = 'o', .is_required = true}},
      {"outputs",
       &options.files,
       "Which files to write beside run.json",
       {.among = OutputOptions().files}},
      {"force", &options.force, "Replace an earlier result"},
  };
}

Option inputs_option(Names& inputs) {
  return {"inputs",
          &inputs,
          "Files, instrument folders or a sample sheet",
          {.is_path = true, .is_required = true, .is_positional = true}};
}

OptionTable options_of(RunOptions& options) {
  return OptionTable{inputs_option(options.inputs)} + options_of(options.output) +
         options_of(options.read) + options_of(options.tissue);
}

void write_outputs(const fs::path& folder, const OutputOptions& output, const RunRequest& request,
                   const Dataset& dataset, const DomainResult& result, Journal& journal) {
  const auto tissue = options_from<TissueOptions>(request.settings);
  write_result_tables(folder, result);
  if (contains(output.files, "cells")) {
    const auto stage = journal.stage("write cells");
    write_cells_csv(folder, dataset, result);
  }
  if (contains(output.files, "reference")) {
    const auto stage = journal.stage("write reference");
    write_reference(folder / kReferenceFile, reference_of(dataset, result, tissue));
  }
  if (contains(output.files, "h5ad")) {
    const auto stage = journal.stage("write h5ad");
    write_result_h5ad(folder, request, dataset, result, journal);
  }
  if (contains(output.files, "report")) {
    const auto stage = journal.stage("write report");
    ReportContent content = report_content(request, result, journal);
    content.colors = colors_of(result);
    content.title = output.title;
    content.kind = tissue.features.normalize;
    write_file(folder / kReportFile, render_report(dataset, result, content));
  }
  write_run_json(folder, request, result, journal);
}

DomainResult run_method(const Method& method, RunOptions options, Journal& journal,
                        const Invocation& call) {
  const OptionTable table = options_of(options) + method.options;
  check_ranges(table);
  options.read.everything = contains(options.output.files, "h5ad");
  options.read.foreign = call.foreign;
  const RunRequest request{call.arguments,
                           {options.inputs.begin(), options.inputs.end()},
                           prepare_method(method, options.read, options.tissue),
                           settings_of(table)};
  StagedFolder folder(options.output.folder, options.output.force, paths_in(table));
  const Dataset dataset = read_inputs(request.inputs, request.read, journal);
  DomainResult result = find_domains(method, dataset, request.read, options.tissue, journal);
  write_outputs(folder.path(), options.output, request, dataset, result, journal);
  folder.commit();
  journal.note(fmt::format("{}, written to {}", counted(result.domains.levels.size(), "domain"),
                           options.output.folder));
  return result;
}

}  // namespace parcella
