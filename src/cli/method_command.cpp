#include "cli/method_command.hpp"

#include <algorithm>

#include "cli/read_options.hpp"
#include "io/files.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/names.hpp"
#include "parcella/report/report.hpp"
#include "parcella/store/reference_file.hpp"
#include "parcella/store/staging.hpp"

namespace parcella::cli {
namespace {

bool is_wanted(const MethodSettings& settings, const std::string& output) {
  return std::find(settings.outputs.begin(), settings.outputs.end(), output) !=
         settings.outputs.end();
}

}  // namespace

void write_outputs(const std::filesystem::path& folder, const MethodSettings& settings,
                   const RunRequest& request, const Dataset& dataset, const DomainResult& result,
                   Journal& journal) {
  write_result_tables(folder, result);
  if (is_wanted(settings, "cells")) {
    const auto stage = journal.stage("write cells");
    write_cells_csv(folder, dataset, result);
  }
  if (is_wanted(settings, "reference")) {
    const auto stage = journal.stage("write reference");
    write_reference(folder / kReferenceFile, reference_of(dataset, result, settings.tissue));
  }
  if (is_wanted(settings, "h5ad")) {
    const auto stage = journal.stage("write h5ad");
    write_result_h5ad(folder, request, dataset, result, journal);
  }
  if (is_wanted(settings, "report")) {
    const auto stage = journal.stage("write report");
    ReportContent content = report_content(request, result, journal);
    content.title = settings.title;
    content.kind = settings.tissue.features.normalize;
    write_file(folder / kReportFile, render_report(dataset, result, content));
  }
  write_run_json(folder, request, result, journal);
}

std::vector<Option> tissue_options(TissueOptions& options) {
  FeatureOptions& features = options.features;
  SpatialOptions& spatial = options.spatial;
  return {
      {"--normalize", choice(features.normalize),
       "What the values are; none if already normalised"},
      {"--exclude", &features.exclude, "Features to leave out; * and ? are wildcards"},
      {"--min-counts", &features.min_counts, "Cells with fewer counts stay unassigned"},
      {"--variable-genes", &features.variable_genes, "How many variable genes to keep"},
      {"--components", &features.components, "How many principal components to keep"},
      {"--batch-key", &features.batch_key, "The column of batches; by default, the samples"},
      {"--batch-correction", choice(features.batch_correction), "How batches are made alike"},
      {"--layout", choice(spatial.layout), "How the cells lie"},
      {"--max-edge", &spatial.max_edge, "The longest spatial edge, in um where the unit is known"},
      {"--seed", &options.seed, "One seed gives one result"},
  };
}

void run_method(MethodSettings settings, const Method& method, const Invocation& invocation) {
  for (const std::string& output : settings.outputs) {
    find_choice(MethodSettings().outputs, output, "--outputs");
  }
  auto spared = settings.other_inputs;
  spared.insert(spared.end(), settings.inputs.begin(), settings.inputs.end());
  StagedFolder folder(settings.output, settings.force, spared);
  settings.read.everything = settings.reads_everything || is_wanted(settings, "h5ad");
  if (const std::string& key = settings.tissue.features.batch_key; !key.empty()) {
    settings.read.annotations.push_back(key);
  }
  settings.read.admit = [&](const Extent& matrix) { require_room(matrix, settings.tissue); };
  const Dataset dataset = read_dataset(settings.inputs, settings.read, invocation);
  const DomainResult result = method(dataset, invocation.journal);
  write_outputs(folder.path(), settings, run_request(settings.inputs, settings.read, invocation),
                dataset, result, invocation.journal);
  folder.commit();
  invocation.journal.note(fmt::format(
      "{}, written to {}", counted(result.domains.levels.size(), "domain"), settings.output));
}

Command method_command(std::string name, std::string summary,
                       const std::shared_ptr<MethodSettings>& settings, Method method,
                       std::function<void()> before_reading) {
  Command command{std::move(name), std::move(summary)};
  command.add({
      {"inputs", &settings->inputs, "Files or folders to read", Need::required},
      {"-o,--output", &settings->output, "The folder to write", Need::required},
      {"--outputs", &settings->outputs, "Which files to write beside run.json"},
      {"--force", &settings->force, "Replace an earlier result"},
  });
  command.add(read_options(settings->read), "Reading");
  command.add(tissue_options(settings->tissue), "Features and neighbours");
  command.run = [settings, method = std::move(method),
                 before_reading = std::move(before_reading)](const Invocation& invocation) {
    if (before_reading) before_reading();
    run_method(*settings, method, invocation);
  };
  return command;
}

}  // namespace parcella::cli
