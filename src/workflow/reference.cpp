#include "parcella/workflow/reference.hpp"

#include "io/files.hpp"
#include "parcella/methods/guide.hpp"
#include "parcella/store/reference_file.hpp"
#include "parcella/store/staging.hpp"
#include "parcella/workflow/run.hpp"
#include "parcella/workflow/study.hpp"
#include "store/changed_results.hpp"

namespace parcella {
namespace {

Reference from_labels(const MakeReferenceOptions& options, Journal& journal,
                      const Invocation& call) {
  if (options.labels.empty()) fail("name the column that holds the domains with `labels`");
  warn_of_idle_options(changed_settings(options.tissue), journal);
  ReadOptions read = options.read;
  read.everything = false;
  read.annotations.push_back(options.labels);
  read.foreign = call.foreign;
  const Dataset dataset =
      read_inputs({options.inputs.begin(), options.inputs.end()}, read, journal);
  const Categorical labels = to_categorical(dataset.annotations.at(options.labels));
  return build_reference(dataset, complete_labels(dataset, labels, options.tissue, journal),
                         options.tissue, options.reference, journal);
}

/// From labelled inputs, from a column of a result folder, or from an earlier reference.
Reference starting_reference(const MakeReferenceOptions& options, Journal& journal,
                             const Invocation& call) {
  const fs::path input = options.inputs.size() == 1 ? options.inputs.front() : "";
  const bool needs_cells = !options.labels.empty() || !options.read.features.empty() ||
                           !given_settings(options.reference, call).empty() ||
                           !given_settings(options.tissue, call).empty();
  if (!input.empty() && fs::exists(input / kRunFile)) {
    if (!needs_cells && fs::exists(input / kReferenceFile) && !has_changed_labels(input)) {
      return read_reference(input);
    }
    const StudyOptions study{input, options.labels == "domain" ? "" : options.labels,
                             options.read.features, options.tissue};
    return Study(study, Need::run_features, journal, call).reference(options.reference);
  }
  if (input.extension() != ".h5" || !options.labels.empty()) {
    return from_labels(options, journal, call);
  }
  Reference reference = read_reference(input);
  if (!needs_cells) return reference;
  throw FileError(input,
                  "a reference holds no cells, so it takes only `rename` and `drop`; for other "
                  "options, give the data or its result folder");
}

}  // namespace

OptionTable options_of(MakeReferenceOptions& options) {
  Option inputs = inputs_option(options.inputs);
  inputs.help = "Labelled data, a result folder, or a reference to edit";
  return OptionTable{
             inputs,
             {"output", &options.output, "The file to write", {.letter = 'o', .is_required = true}},
             {"labels", &options.labels,
              "The column of domains; cells without one only serve as neighbours"},
             {"rename", &options.rename, "OLD=NEW; domains that get one name are merged"},
             {"drop", &options.drop, "Domains to leave out"},
             {"force", &options.force, "Replace the file"}} +
         options_of(options.reference) + options_of(options.read) + options_of(options.tissue);
}

std::map<std::string, std::string> parse_pairs(const Names& pairs, const char* option) {
  std::map<std::string, std::string> parsed;
  for (const std::string& pair : pairs) {
    const std::size_t sign = pair.find('=');
    if (sign == std::string::npos) fail("`{}` '{}' has no '='; write OLD=NEW", option, pair);
    if (!parsed.emplace(pair.substr(0, sign), pair.substr(sign + 1)).second) {
      fail("`{}` names '{}' twice; name it once", option, pair.substr(0, sign));
    }
  }
  return parsed;
}

Reference make_reference(const MakeReferenceOptions& options, Journal& journal,
                         const Invocation& call) {
  check_ranges(options);
  const auto renames = parse_pairs(options.rename, "rename");
  StagedFile file(options.output, options.force, {options.inputs.begin(), options.inputs.end()});
  Reference reference =
      edit_reference(starting_reference(options, journal, call), renames, options.drop);
  write_reference(file.path(), reference);
  file.commit();
  journal.note(fmt::format("Wrote {}, a reference of: {}", options.output,
                           list_names(reference.domains, 30)));
  return reference;
}

}  // namespace parcella
