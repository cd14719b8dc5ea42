#include "cli/commands.hpp"
#include "cli/method_command.hpp"
#include "cli/read_options.hpp"
#include "cli/study.hpp"
#include "parcella/core/error.hpp"
#include "parcella/store/reference_file.hpp"
#include "parcella/store/staging.hpp"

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

std::vector<Option> pseudo_node_options(ReferenceOptions& options) {
  return {{"--pseudo-nodes", choice(options.pseudo_nodes), "How the paper's variant sees a domain"},
          {"--pseudo-node-count", &options.pseudo_node_count, "Pseudo-nodes per domain"}};
}

/// Whether anything is asked for that a reference which is already made cannot give.
bool needs_building(Settings settings) {
  Settings usual;
  return !settings.labels.empty() ||
         settings_of(pseudo_node_options(settings.options)) !=
             settings_of(pseudo_node_options(usual.options)) ||
         settings_of(tissue_options(settings.tissue)) != settings_of(tissue_options(usual.tissue));
}

/// What is not given is as in the run.
TissueOptions following_run(TissueOptions options, const Study& study) {
  const TissueOptions usual;
  const auto inherit = [&](auto part, auto member) {
    auto& value = options.*part.*member;
    if (value == usual.*part.*member) value = study.options.*part.*member;
  };
  inherit(&TissueOptions::features, &FeatureOptions::normalize);
  inherit(&TissueOptions::features, &FeatureOptions::exclude);
  inherit(&TissueOptions::features, &FeatureOptions::min_counts);
  inherit(&TissueOptions::features, &FeatureOptions::variable_genes);
  inherit(&TissueOptions::spatial, &SpatialOptions::layout);
  inherit(&TissueOptions::spatial, &SpatialOptions::max_edge);
  if (options.seed == usual.seed) options.seed = study.options.seed;
  return options;
}

Reference from_result(const Settings& settings, const Invocation& invocation) {
  const std::string& folder = settings.inputs.front();
  const std::string& asked = settings.read.features;
  const Study study = load_study({folder, settings.labels == "domain" ? "" : settings.labels,
                                  asked.empty() ? read_run_json(folder).read.features : asked},
                                 invocation);
  return build_reference(study.dataset, study.domains, following_run(settings.tissue, study),
                         settings.options, invocation.journal);
}

Reference from_labels(Settings settings, const Invocation& invocation) {
  if (settings.labels.empty()) fail("name the column that holds the domains with --labels");
  settings.read.everything = false;
  settings.read.annotations.push_back(settings.labels);
  const Dataset dataset = read_dataset(settings.inputs, settings.read, invocation);
  return build_reference(dataset, to_categorical(dataset.annotations.at(settings.labels)),
                         settings.tissue, settings.options, invocation.journal);
}

/// From labelled inputs, from a column of a result folder, or from an earlier reference.
Reference starting_reference(const Settings& settings, const Invocation& invocation) {
  if (settings.inputs.size() > 1) return from_labels(settings, invocation);
  const std::filesystem::path input = settings.inputs.front();
  if (std::filesystem::exists(input / kRunFile)) {
    const bool has_it = std::filesystem::exists(input / kReferenceFile) &&
                        !needs_building(settings) && settings.read.features.empty();
    return has_it ? read_reference(input) : from_result(settings, invocation);
  }
  if (input.extension() != ".h5" || !settings.labels.empty()) {
    return from_labels(settings, invocation);
  }
  Reference reference = read_reference(input);
  if (needs_building(settings)) {
    fail(
        "{}: a reference holds no cells, so it takes only --rename and --drop; for other options, "
        "give the data or its result folder",
        input.string());
  }
  return reference;
}

void run_reference(const Settings& settings, const Invocation& invocation) {
  const auto renames = parse_renames(settings.rename);
  StagedFile file(settings.output, settings.force,
                  {settings.inputs.begin(), settings.inputs.end()});
  const Reference reference =
      edit_reference(starting_reference(settings, invocation), renames, settings.drop);
  write_reference(file.path(), reference);
  file.commit();
  invocation.journal.note(fmt::format("Wrote {}, a reference of: {}", settings.output,
                                      list_names(reference.domains, 30)));
}

}  // namespace

Command reference_command() {
  const auto settings = std::make_shared<Settings>();
  Command command{"reference", "Make a reference from any labels, or edit one"};
  command.add({
      {"inputs", &settings->inputs, "Labelled data, a result folder, or a reference to edit",
       Need::required},
      {"-o,--output", &settings->output, "The file to write", Need::required},
      {"--labels", &settings->labels,
       "The column of domains; cells without one only serve as neighbours"},
      {"--rename", &settings->rename, "OLD=NEW; domains that get one name are merged"},
      {"--drop", &settings->drop, "Domains to leave out"},
      {"--force", &settings->force, "Replace the file"},
  });
  command.add(pseudo_node_options(settings->options));
  command.add(read_options(settings->read), "Reading");
  command.add(tissue_options(settings->tissue), "Features and neighbours");
  command.run = [settings](const Invocation& invocation) { run_reference(*settings, invocation); };
  return command;
}

}  // namespace parcella::cli
