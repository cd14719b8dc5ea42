#include "cli/command.hpp"
#include "cli/inspect.hpp"
#include "cli/print_table.hpp"
#include "parcella/analysis/metrics.hpp"
#include "parcella/cohort/cohort.hpp"
#include "parcella/core/error.hpp"
#include "parcella/simulate/simulate.hpp"
#include "parcella/store/h5ad_writer.hpp"
#include "parcella/store/staging.hpp"
#include "parcella/workflow/analyses.hpp"
#include "parcella/workflow/edit.hpp"
#include "parcella/workflow/reference.hpp"
#include "parcella/workflow/view.hpp"

namespace parcella::cli {
namespace {

template <class Options>
Command command(const char* name, const char* summary, void (*run)(const Options&, const Call&)) {
  const auto options = std::make_shared<Options>();
  return {name, summary, options_of(*options), [=](const Call& call) { run(*options, call); }};
}

Command method_command(const Method& method) {
  const auto options = std::make_shared<RunOptions>();
  return {method.name, method.summary, options_of(*options) + method.options,
          [=](const Call& call) { run_method(method, *options, call.journal, call.invocation); }};
}

void edit(const EditOptions& options, const Call& call) {
  edit_result(options, call.journal, call.invocation);
}

struct GuideRun {
  RunOptions run;
  GuideOptions marks;
};

OptionTable options_of(GuideRun& options) {
  OptionTable table = options_of(options.run) + options_of(options.marks);
  table.front().help = "Files, instrument folders, a sample sheet, or a result folder to correct";
  return table;
}

void guide(const GuideRun& options, const Call& call) {
  guide_result(options.run, options.marks, call.journal, call.invocation);
}

void reference(const MakeReferenceOptions& options, const Call& call) {
  make_reference(options, call.journal, call.invocation);
}

void cohort(const CohortOptions& options, const Call& call) {
  run_cohort(options, call.journal, call.host.start_workers, call.invocation);
}

void describe(const DescribeOptions& options, const Call& call) {
  describe_result(options, call.journal, call.invocation);
}

void compare(const CompareResultOptions& options, const Call& call) {
  print_strongest(compare_result(options, call.journal, call.invocation).tests);
}

void evaluate(const EvaluateOptions& options, const Call& call) {
  const Table scores = evaluate_result(options, call.journal, call.invocation).scores;
  print_table(scores, scores.names(), first_indices(scores.rows()));
}

void report(const ReportOptions& options, const Call& call) {
  report_result(options, call.journal, call.invocation);
}

void view(const ViewOptions& options, const Call& call) {
  const auto announce = [&](const std::string& url) {
    call.journal.note("Open this address in a browser. Ctrl-C stops the viewer.");
    fmt::print("{}\n", url);
    std::fflush(stdout);
  };
  view_result(options, announce, call.journal, call.invocation);
}

struct H5adOutput {
  std::string file;
  bool force = false;

  OptionTable table() {
    return {{"output", &file, "The h5ad file to write", {.letter = 'o', .is_required = true}},
            {"force", &force, "Replace the file if it exists"}};
  }

  StagedFile stage(const std::vector<std::filesystem::path>& inputs = {}) const {
    if (!file.ends_with(".h5ad")) fail("the output is '{}'; give a name that ends in .h5ad", file);
    return {file, force, inputs};
  }
};

struct ConvertOptions {
  Names inputs;
  H5adOutput output;
  ReadOptions read;
};

OptionTable options_of(ConvertOptions& options) {
  return OptionTable{inputs_option(options.inputs)} + options.output.table() +
         options_of(options.read);
}

void convert(const ConvertOptions& options, const Call& call) {
  RunRequest request{.inputs = {options.inputs.begin(), options.inputs.end()},
                     .read = options.read};
  request.read.foreign = call.host.readers;
  StagedFile output = options.output.stage(request.inputs);
  write_h5ad(output.path(), request, read_inputs(request.inputs, request.read, call.journal),
             call.journal);
  output.commit();
  call.journal.note("Wrote " + options.output.file);
}

struct SimulateOptions {
  H5adOutput output;
  SimulationOptions simulation;
};

OptionTable options_of(SimulateOptions& options) {
  return options.output.table() + options_of(options.simulation);
}

void simulate(const SimulateOptions& options, const Call& call) {
  StagedFile output = options.output.stage();
  const Dataset dataset = simulate(options.simulation);
  write_h5ad(output.path(), dataset);
  output.commit();
  call.journal.note(
      fmt::format("Wrote {} simulated cells to {}; the column 'truth' has their domains",
                  dataset.size(), options.output.file));
}

struct DemoOptions {
  OutputOptions output{.folder = "demo", .title = "Demo: a simulated cohort"};
};

OptionTable options_of(DemoOptions& options) {
  OptionTable table = select(options_of(options.output), {"output", "force"});
  table.front().traits.is_required = false;
  return table;
}

void demo(const DemoOptions& options, const Call& call) {
  StagedFolder folder(options.output.folder, options.output.force);
  const SimulationOptions cohort{.cells = 4000, .domains = 6, .absent = true};
  const Dataset dataset = simulate(cohort);
  call.journal.record(
      "simulated", true,
      fmt::format("A simulated cohort, not real tissue: {} samples, {} cells, {} planted domains",
                  cohort.samples, dataset.size(), cohort.domains));
  const DomainResult result = find_domains(partition_method(), dataset, {}, {}, call.journal);
  write_outputs(folder.path(), options.output,
                {.arguments = call.invocation.arguments, .settings = result.settings}, dataset,
                result, call.journal);
  folder.commit();
  const auto planted = to_categorical(dataset.annotations.at("truth"));
  fmt::print(
      "Found {} domains in the simulated cohort. Agreement with the planted ones: ARI {:.2f}\n"
      "Open {} in a browser.\n",
      result.domains.levels.size(), adjusted_rand_index(planted.codes, result.domains.codes),
      (std::filesystem::path(options.output.folder) / kReportFile).string());
}

struct ExampleOptions {
  std::string name;
  std::string folder;
};

OptionTable options_of(ExampleOptions& options) {
  return {{"name",
           &options.name,
           "kidney: four CODEX regions of diabetic kidneys (13 MB)",
           {.is_required = true, .is_positional = true}},
          {"output",
           &options.folder,
           "The folder to write; by default the example's name",
           {.letter = 'o'}}};
}

void example(const ExampleOptions& options, const Call& call) {
  if (!call.host.write_example) {
    fail(
        "downloading an example needs Parcella's Python package, and this is the plain program; "
        "install the package with `pip install .` in Parcella's folder, and use the `parcella` "
        "that comes with it");
  }
  const std::string& folder = options.folder.empty() ? options.name : options.folder;
  const std::string sheet = call.host.write_example(options.name, folder, call.journal);
  call.journal.note(fmt::format("Next: parcella partition {} -o out", sheet));
  fmt::print("{}\n", sheet);
}

}  // namespace

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  for (const Method& method : all_methods()) commands.push_back(method_command(method));
  commands.insert(
      commands.end(),
      {
          command("view",
                  "See a result on its image in a browser, and name and correct its domains", view),
          command("edit", "Rename, merge, recolour or redraw a result's domains", edit),
          command("guide", "Find domains from a few marked cells, or correct a result by them",
                  guide),
          command("reference", "Make a reference from any labels, or edit one", reference),
          command("cohort", "Label many samples alike, a few at a time, and resume", cohort),
          command("describe", "Markers, instances, outlines, trajectory and meshes of a result",
                  describe),
          command("compare", "Test domain shares, shapes and expression between groups of samples",
                  compare),
          command("evaluate", "Score a result's domains against an annotation", evaluate),
          command("report", "Write report.html again, with any comparison made since", report),
          command("inspect", "Show what an input holds, and what is left out of it", inspect),
          command("convert", "Write any inputs as one h5ad file", convert),
          command("simulate", "Write a simulated cohort whose domains are known", simulate),
          command("example", "Download public data to try Parcella on", example),
          command("demo", "Run the default method on a simulated cohort", demo),
      });
  return commands;
}

}  // namespace parcella::cli
