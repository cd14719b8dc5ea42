#pragma once

#include "parcella/store/result_folder.hpp"
#include "parcella/workflow/invocation.hpp"
#include "parcella/workflow/method.hpp"

namespace parcella {

/// Where a result goes, and which files it has.
struct OutputOptions {
  std::string folder;
  Names files = {"cells", "h5ad", "reference", "report"};
  bool force = false;
  std::string title;  ///< The report's; by default the inputs' names.
};

OptionTable options_of(OutputOptions& options);

struct RunOptions {
  Names inputs;
  OutputOptions output;
  ReadOptions read;
  TissueOptions tissue;
};

Option inputs_option(Names& inputs);
OptionTable options_of(RunOptions& options);

/// Reads the inputs, runs the method, and writes the result folder whole or not at all.
DomainResult run_method(const Method& method, RunOptions options, Journal& journal,
                        const Invocation& call = {});

/// Into `folder`, which usually is a StagedFolder's path: the files that `output` asks for, the
/// result's tables and run.json.
void write_outputs(const std::filesystem::path& folder, const OutputOptions& output,
                   const RunRequest& request, const Dataset& dataset, const DomainResult& result,
                   Journal& journal);

}  // namespace parcella
