#include "parcella/methods/partition.hpp"

#include <charconv>

#include "cli/commands.hpp"
#include "cli/method_command.hpp"
#include "parcella/core/error.hpp"
#include "parcella/readers/marker_lists.hpp"

namespace parcella::cli {
namespace {

struct PartitionSettings {
  PartitionOptions options;
  std::vector<std::string> modalities;
  std::string marker_file;
};

/// "obsm/NAME" or "obsm/NAME=WEIGHT".
Modality parse_modality(std::string_view text) {
  constexpr std::string_view kSlot = "obsm/";
  if (text.starts_with(kSlot)) text.remove_prefix(kSlot.size());
  const std::size_t sign = text.rfind('=');
  Modality modality{std::string(text.substr(0, sign))};
  if (sign == std::string_view::npos) return modality;
  const auto [end, error] =
      std::from_chars(text.data() + sign + 1, text.data() + text.size(), modality.weight);
  if (error != std::errc() || end != text.data() + text.size()) {
    fail("--modality '{}' has no number after '='; write it as obsm/X_he=0.5", text);
  }
  return modality;
}

void prepare(PartitionSettings& own, MethodSettings& shared) {
  for (const std::string& text : own.modalities) {
    own.options.modalities.push_back(parse_modality(text));
    shared.read.embeddings.push_back(own.options.modalities.back().embedding);
  }
  if (!own.marker_file.empty()) own.options.marker_lists = read_marker_lists(own.marker_file);
  // The earlier confidence is kept if there is one, so it cannot be asked for by name.
  shared.reads_everything = !own.options.within.empty();
}

}  // namespace

Command partition_command() {
  const auto shared = std::make_shared<MethodSettings>();
  const auto own = std::make_shared<PartitionSettings>();
  PartitionOptions& options = own->options;
  Command command = method_command(
      "partition", "Find domains with the default method, which needs no setting", shared,
      [=](const Dataset& dataset, Journal& journal) {
        return partition(dataset, shared->tissue, own->options, journal);
      },
      [=] { prepare(*own, *shared); });
  command.add(
      {{"-k,--n-domains", &options.n_domains, kDomainCountHelp},
       {"--levels", &options.levels,
        "Also join the domains into this many nested groups, such as 2,4"},
       {"--within", &options.within, "Divide only this domain; the input is an earlier result"},
       {"--within-key", &options.within_key, "The column that holds the earlier domains"},
       {"--modality", &own->modalities,
        "A further embedding and its weight, such as obsm/X_he=0.5"},
       {"--marker-lists", &own->marker_file, "A table of name and marker, to name the domains by"},
       {"--sketch-size", &options.sketch_size,
        "The most cells to fit on; the fit then labels all"}},
      "Method");
  return command;
}

}  // namespace parcella::cli
