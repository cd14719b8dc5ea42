#include "cli/commands.hpp"
#include "cli/method_command.hpp"
#include "cli/read_options.hpp"
#include "parcella/analysis/metrics.hpp"
#include "parcella/core/error.hpp"
#include "parcella/methods/partition.hpp"
#include "parcella/report/report.hpp"
#include "parcella/simulate/simulate.hpp"
#include "parcella/store/staging.hpp"

namespace parcella::cli {
namespace {

void run_demo(const MethodSettings& settings, const Invocation& call) {
  StagedFolder folder(settings.output, settings.force);
  const SimulationOptions cohort{.cells = 4000, .domains = 6, .absent = true};
  const Dataset dataset = simulate(cohort);
  call.journal.record(
      "simulated", true,
      fmt::format("A simulated cohort, not real tissue: {} samples, {} cells, {} planted domains",
                  cohort.samples, dataset.size(), cohort.domains));
  const DomainResult result = partition(dataset, settings.tissue, {}, call.journal);
  write_outputs(folder.path(), settings, run_request({}, settings.read, call), dataset, result,
                call.journal);
  folder.commit();
  const auto planted = to_categorical(dataset.annotations.at("truth"));
  fmt::print(
      "Found {} domains in the simulated cohort. Agreement with the planted ones: ARI {:.2f}\n"
      "Open {} in a browser.\n",
      result.domains.levels.size(), adjusted_rand_index(planted.codes, result.domains.codes),
      (std::filesystem::path(settings.output) / kReportFile).string());
}

}  // namespace

Command demo_command() {
  const auto settings = std::make_shared<MethodSettings>();
  settings->output = "demo";
  settings->title = "Demo: a simulated cohort";
  return {"demo",
          "Run the default method on a simulated cohort",
          {{"-o,--output", &settings->output, "The folder to write"},
           {"--force", &settings->force, "Replace an earlier result"}},
          [settings](const Invocation& call) { run_demo(*settings, call); }};
}

}  // namespace parcella::cli
