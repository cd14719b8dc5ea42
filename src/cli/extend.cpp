#include "cli/commands.hpp"
#include "cli/method_command.hpp"
#include "parcella/store/reference_file.hpp"

namespace parcella::cli {

std::vector<Option> extension_options(ExtensionOptions& options) {
  return {
      {"--variant", choice(options.variant), "paper is SCGP-Extension as published"},
      {"!--no-novel", &options.novel, "Give every cell a reference domain"},
      {"--novelty-threshold", &options.novelty_threshold,
       "Below 1, more is called novel (adaptive)"},
      {"--neighbors", &options.neighbors, "k: feature edges per cell"},
      {"--reference-neighbors", &options.reference_neighbors, "k': edges to pseudo-nodes (paper)"},
      {"--ratio", &options.ratio, "r: the share of those edges that is kept (paper)"},
      {"--resolution", &options.resolution, "The Potts model's gamma; by default from the data"},
  };
}

Command extend_command() {
  struct Settings : MethodSettings {
    std::string file;
    Reference reference;
    ExtensionOptions options;
  };
  const auto settings = std::make_shared<Settings>();
  Command command = method_command(
      "extend", "Carry a reference's domains to new samples, and find novel ones", settings,
      [=](const Dataset& dataset, Journal& journal) {
        return extend(dataset, settings->reference, settings->tissue, settings->options, journal);
      },
      [=] {
        settings->reference = read_reference(settings->file);
        settings->other_inputs = {settings->file};
      });
  command.add(
      {{"--reference", &settings->file, "A reference file or result folder", Need::required}},
      "Extension");
  command.add(extension_options(settings->options), "Extension");
  return command;
}

}  // namespace parcella::cli
