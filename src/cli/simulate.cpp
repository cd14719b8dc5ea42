#include "parcella/simulate/simulate.hpp"

#include "cli/commands.hpp"
#include "parcella/core/error.hpp"
#include "parcella/store/h5ad_writer.hpp"
#include "parcella/store/staging.hpp"

namespace parcella::cli {

Command simulate_command() {
  struct Settings : SimulationOptions {
    std::string output;
    bool force = false;
  };
  const auto s = std::make_shared<Settings>();
  Command command{"simulate", "Write a simulated cohort whose domains are known"};
  command.add({{"-o,--output", &s->output, "The h5ad file to write", Need::required},
               {"--force", &s->force, "Replace the file if it exists"},
               {"--seed", &s->seed, "One seed gives one cohort"}});
  command.add(
      {{"--samples", &s->samples, "Samples; the first half are controls, the others diseased"},
       {"--cells", &s->cells, "Cells per sample"},
       {"-k,--domains", &s->domains, "Domains, rare ones included"},
       {"--pattern", choice(s->pattern), "The domains' shape"},
       {"--patches", &s->patches, "Blobs per domain and sample"},
       {"--imbalance", &s->imbalance, "The first domain's size over the last common one's"},
       {"--rare", &s->rare, "How many domains are small islands"},
       {"--absent", &s->absent, "Leave the last domain out of the control samples"},
       {"--layout", choice(s->layout), "Cells, spots on a grid, or cells in 3D"}},
      "Tissue");
  command.add(
      {{"--values", choice(s->values), "What is measured"},
       {"--features", &s->features, "How many; by default 30 intensities or 200 genes"},
       {"--depth", &s->depth, "The median count per cell"},
       {"--purity", &s->purity, "The share of a domain's cells that are of its own type"},
       {"--noise", &s->noise, "Scales the variation among like cells"},
       {"--batch-effect", &s->batch_effect, "The deviation of each feature's log gain per sample"},
       {"--effect", &s->effect, "The growth in disease of the first domain and its first feature"}},
      "Measurements");
  command.run = [s](const Invocation& call) {
    if (!s->output.ends_with(".h5ad")) fail("the output is '{}'; end its name in .h5ad", s->output);
    StagedFile file(s->output, s->force);
    const Dataset dataset = simulate(*s);
    write_h5ad(file.path(), dataset);
    file.commit();
    call.journal.note(
        fmt::format("Wrote {} simulated cells to {}; the column 'truth' has their domains",
                    dataset.size(), s->output));
  };
  return command;
}

}  // namespace parcella::cli
