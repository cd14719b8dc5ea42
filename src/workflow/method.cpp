#include "parcella/workflow/method.hpp"

#include "parcella/methods/checks.hpp"
#include "parcella/readers/marker_lists.hpp"
#include "parcella/store/reference_file.hpp"

namespace parcella {
namespace {

template <class Options>
using Algorithm = DomainResult (*)(const Dataset&, const TissueOptions&, const Options&, Journal&);

template <class Options>
Method make_method(const char* name, const char* summary, Algorithm<Options> algorithm,
                   const std::shared_ptr<Options>& options, std::size_t extra_bytes = 0) {
  return {name,
          summary,
          options_of(*options),
          [options](ReadOptions& /*read*/) { check_options(*options); },
          [=](const Dataset& dataset, const TissueOptions& tissue, Journal& journal) {
            return algorithm(dataset, tissue, *options, journal);
          },
          extra_bytes};
}

/// Adds an option that names a file. The methods themselves know nothing of files.
std::shared_ptr<std::string> add_file_option(Method& method, const char* name, const char* help) {
  auto file = std::make_shared<std::string>();
  method.options.push_back(
      {name, file.get(), help, {.is_path = true}, method.options.front().group});
  return file;
}

DomainResult extend_and_warn(const Dataset& dataset, const TissueOptions& tissue,
                             const ExtensionOptions& options, Journal& journal) {
  warn_of_idle_options(changed_settings(tissue), journal, {"variable_genes"});
  return extend(dataset, tissue, options, journal);
}

}  // namespace

Method partition_method(PartitionOptions options) {
  const auto own = std::make_shared<PartitionOptions>(std::move(options));
  Method method = make_method(
      "partition", "Find domains with the default method, which needs no setting", partition, own);
  const auto file =
      add_file_option(method, "marker_lists", "A table of name and marker, to name the domains by");
  method.prepare = [own, file](ReadOptions& read) {
    check_options(*own);
    for (const Modality& modality : parse_modalities(own->modalities)) {
      read.embeddings.push_back(modality.embedding);
    }
    if (!file->empty()) own->marker_lists = read_marker_lists(*file);
    // The earlier confidence is kept if there is one, so it cannot be asked for by name.
    if (!own->within.empty()) read.everything = true;
  };
  return method;
}

Method scgp_method(ScgpOptions options) {
  return make_method("scgp", "Find domains by spatial cellular graph partitioning", scgp,
                     std::make_shared<ScgpOptions>(std::move(options)), kScgpExtraBytes);
}

Method sgae_method(SgaeOptions options) {
  const auto own = std::make_shared<SgaeOptions>(std::move(options));
  Method method = make_method("sgae", "Find domains or cell types with a Siamese graph autoencoder",
                              sgae, own, kSgaeExtraBytes);
  method.prepare = [own](ReadOptions& /*read*/) {
    check_options(*own);
    own->clustering = clustering_of(*own);  // The run's settings then name the one that was used.
  };
  return method;
}

Method extension_method(ExtensionOptions options) {
  const auto own = std::make_shared<ExtensionOptions>(std::move(options));
  Method method =
      make_method("extend", "Carry a reference's domains to new samples, and find novel ones",
                  extend_and_warn, own);
  const auto file = add_file_option(method, "reference", "A reference file or result folder");
  method.options.back().traits.is_required = true;
  method.prepare = [own, file](ReadOptions& /*read*/) {
    if (!file->empty()) own->reference = std::make_shared<Reference>(read_reference(*file));
    check_options(*own);
  };
  return method;
}

std::vector<Method> all_methods() {
  return {partition_method(), scgp_method(), sgae_method(), extension_method()};
}

ReadOptions prepare_method(const Method& method, ReadOptions read, const TissueOptions& tissue) {
  check_ranges(read);
  check_ranges(tissue);
  method.prepare(read);
  if (!tissue.features.batch_key.empty()) read.annotations.push_back(tissue.features.batch_key);
  TissueOptions sized = tissue;
  sized.extra_bytes = method.extra_bytes;
  read.admit = [sized](const Extent& matrix) { require_room(matrix, sized); };
  return read;
}

Record shaping_settings(const ReadOptions& read, const TissueOptions& tissue, OptionTable own) {
  Record settings = settings_of(tissue);
  settings.set("features", read.features);
  std::erase_if(own, [](const Option& option) { return option.traits.is_path; });
  settings.update(settings_of(own));
  return settings;
}

DomainResult find_domains(const Method& method, const Dataset& dataset, const ReadOptions& read,
                          const TissueOptions& tissue, Journal& journal) {
  DomainResult result = method.run(dataset, tissue, journal);
  const auto stage = journal.stage("checks");
  result.tables["domain_checks"] = check_domains(dataset, result, tissue);
  result.settings = shaping_settings(read, tissue, method.options);
  return result;
}

void warn_of_idle_options(const Record& given, Journal& journal, Names idle) {
  idle.insert(idle.end(), {"components", "batch_key"});
  for (const std::string& name : idle) {
    if (given.find(name) == nullptr) continue;
    journal.warn(fmt::format(
        "`{}` has no effect: a reference has its own features, and shifts each sample alone",
        name));
  }
}

}  // namespace parcella
