#include "parcella/methods/scgp.hpp"

#include "cli/commands.hpp"
#include "cli/method_command.hpp"

namespace parcella::cli {

Command scgp_command() {
  const auto settings = std::make_shared<MethodSettings>();
  settings->tissue.extra_bytes = kScgpExtraBytes;
  const auto options = std::make_shared<ScgpOptions>();
  Command command = method_command("scgp", "Find domains by spatial cellular graph partitioning",
                                   settings, [=](const Dataset& dataset, Journal& journal) {
                                     return scgp(prepare_tissue(dataset, settings->tissue, journal),
                                                 *options, settings->tissue.seed, journal);
                                   });
  command.add(
      {{"-k,--n-domains", &options->n_domains, kDomainCountHelp},
       {"--resolution", &options->resolution, "The Potts model's gamma, instead of -k"},
       {"--neighbors", &options->neighbors, "Feature edges per cell"},
       {"!--no-spatial-edges", &options->spatial_edges, "Use feature edges alone"},
       {"!--no-damp-outliers", &options->damp_outliers,
        "Leave outlying cells where they are, as the paper does"},
       {"--min-share", &options->min_share, "With --resolution, smaller partitions are dissolved"},
       {"--smooth-rounds", &options->smooth_rounds,
        "How often cells follow their neighbours' majority"}},
      "SCGP");
  return command;
}

}  // namespace parcella::cli
