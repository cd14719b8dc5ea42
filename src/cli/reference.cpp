#include "cli/commands.hpp"
#include "cli/method_command.hpp"
#include "cli/read_options.hpp"
#include "parcella/core/error.hpp"
#include "parcella/io/reference_file.hpp"
#include "parcella/io/staging.hpp"

namespace parcella::cli {
namespace {

struct Settings : MethodSettings {
  std::string labels;
  std::vector<std::string> rename;
  std::vector<std::string> drop;
  ReferenceOptions options;
};

std::map<std::string, std::string> parse_renames(const std::vector<std::string>& pairs) {
  std::map<std::string, std::string> renames;
  for (const std::string& pair : pairs) {
    const std::size_t sign = pair.find('=');
    if (sign == std::string::npos) fail("--rename '{}' has no '='; write OLD=NEW", pair);
    if (!renames.emplace(pair.substr(0, sign), pair.substr(sign + 1)).second) {
      fail("--rename names '{}' twice; give it one new name", pair.substr(0, sign));
    }
  }
  return renames;
}

/// From labelled inputs, from a column of a result folder, or from an earlier reference.
Reference starting_reference(Settings settings, const Invocation& invocation) {
  const std::filesystem::path first = settings.inputs.front();
  const bool is_alone = settings.inputs.size() == 1;
  const bool is_result = is_alone && std::filesystem::exists(first / kRunFile);
  const bool has_reference = is_result ? std::filesystem::exists(first / kReferenceFile)
                                       : is_alone && first.extension() == ".h5";
  if (settings.labels.empty() && has_reference) return read_reference(first);
  const auto build = [&](const Dataset& dataset, const Column& labels) {
    return build_reference(dataset, to_categorical(labels), settings.tissue, settings.options,
                           invocation.journal);
  };
  if (is_result) {
    const auto [dataset, result, run] = load_result(first, invocation);
    if (settings.labels.empty() || settings.labels == "domain")
      return build(dataset, result.domains);
    const Column* found = result.columns.find(settings.labels);
    return build(dataset, found != nullptr ? *found : dataset.annotations.at(settings.labels));
  }
  if (settings.labels.empty()) fail("name the column that holds the domains with --labels");
  settings.read.everything = false;
  settings.read.annotations.push_back(settings.labels);
  const Dataset dataset = read_dataset(settings.inputs, settings.read, invocation);
  return build(dataset, dataset.annotations.at(settings.labels));
}

void run_reference(const Settings& settings, const Invocation& invocation) {
  const auto renames = parse_renames(settings.rename);
  StagedFile file(settings.output, settings.force,
                  {settings.inputs.begin(), settings.inputs.end()});
  const Reference reference =
      edit_reference(starting_reference(settings, invocation), renames, settings.drop);
  write_reference(file.path(), reference);
  file.commit();
  invocation.journal.note(fmt::format("A reference of {} domains ({}), written to {}",
                                      reference.domains.size(), list_names(reference.domains),
                                      settings.output));
}

}  // namespace

Command reference_command() {
  const auto settings = std::make_shared<Settings>();
  Command command{"reference", "Make a reference from any labels, or edit one"};
  command.add({
      {"inputs", &settings->inputs, "Labelled data, a result folder, or a reference to edit",
       Need::required},
      {"-o,--output", &settings->output, "The file to write", Need::required},
      {"--labels", &settings->labels, "The column of domains; cells without one are ignored"},
      {"--rename", &settings->rename, "OLD=NEW; domains that get one name are merged"},
      {"--drop", &settings->drop, "Domains to leave out"},
      {"--pseudo-nodes", choice(settings->options.pseudo_nodes),
       "How the paper's variant sees a domain"},
      {"--pseudo-node-count", &settings->options.pseudo_node_count, "Pseudo-nodes per domain"},
      {"--force", &settings->force, "Replace the file"},
  });
  command.add(read_options(settings->read), "Reading");
  command.add(tissue_options(settings->tissue), "Features and neighbours");
  command.run = [settings](const Invocation& invocation) { run_reference(*settings, invocation); };
  return command;
}

}  // namespace parcella::cli
