#pragma once

#include "parcella/io/read.hpp"
#include "parcella/methods/extension.hpp"
#include "parcella/methods/partition.hpp"
#include "parcella/methods/scgp.hpp"
#include "parcella/methods/sgae.hpp"

namespace parcella {

/// A way to find domains, with its own options. The front ends know methods only in this form.
struct Method {
  std::string name;
  std::string summary;
  OptionTable options;  ///< They point into what `run` keeps alive, which copies share.
  /// Checks the options, loads the files that they name, and asks for what else must be read.
  std::function<void(ReadOptions&)> prepare;
  std::function<DomainResult(const Dataset&, const TissueOptions&, Journal&)> run;
  std::size_t extra_bytes = 0;  ///< As in TissueOptions.
};

Method partition_method(PartitionOptions options = {});
Method scgp_method(ScgpOptions options = {});
Method sgae_method(SgaeOptions options = {});
Method extension_method(ExtensionOptions options = {});

/// With their default options, in the order of the help.
std::vector<Method> all_methods();

/// Checks every option before any work, and returns `read` with all that the method needs.
ReadOptions prepare_method(const Method& method, ReadOptions read, const TissueOptions& tissue);

/// What a result keeps of its run's options, wherever it is stored. It names no file.
Record shaping_settings(const ReadOptions& read, const TissueOptions& tissue, OptionTable own);

/// Runs a prepared method on what was read with `read`, and notes its settings in the result.
DomainResult find_domains(const Method& method, const Dataset& dataset, const ReadOptions& read,
                          const TissueOptions& tissue, Journal& journal);

/// A reference has its own components and batch shifts, so those options do nothing. `idle` has
/// more.
void warn_of_idle_options(const Record& given, Journal& journal, Names idle = {});

}  // namespace parcella
