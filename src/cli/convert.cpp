#include "cli/commands.hpp"
#include "cli/read_options.hpp"
#include "parcella/core/error.hpp"
#include "parcella/store/h5ad_writer.hpp"
#include "parcella/store/staging.hpp"

namespace parcella::cli {
namespace {

struct Settings {
  std::vector<std::string> inputs;
  ReadOptions read;
  std::string output;
  bool force = false;
};

void convert(const Settings& settings, const Invocation& invocation) {
  if (!settings.output.ends_with(".h5ad")) {
    fail("the output is '{}', and convert writes h5ad; give a name that ends in .h5ad",
         settings.output);
  }
  const RunRequest request = run_request(settings.inputs, settings.read, invocation);
  StagedFile output(settings.output, settings.force, request.inputs);
  const Dataset dataset = read_inputs(request.inputs, request.read, invocation.journal);
  write_h5ad(output.path(), request, dataset, invocation.journal);
  output.commit();
  invocation.journal.note("Wrote " + settings.output);
}

}  // namespace

Command convert_command() {
  const auto settings = std::make_shared<Settings>();
  Command command{
      "convert",
      "Write any inputs as one h5ad file",
      {{"inputs", &settings->inputs, "Files, instrument folders or a sample sheet", Need::required},
       {"-o,--output", &settings->output, "The h5ad file to write", Need::required},
       {"--force", &settings->force, "Replace the file if it exists"}},
      [settings](const Invocation& invocation) { convert(*settings, invocation); }};
  command.add(read_options(settings->read), "Reading");
  return command;
}

}  // namespace parcella::cli
