#pragma once

#include <memory>

#include "cli/command.hpp"
#include "parcella/methods/extension.hpp"
#include "parcella/store/result_folder.hpp"

namespace parcella::cli {

/// What the commands that write a result folder share.
struct MethodSettings {
  std::vector<std::string> inputs;
  ReadOptions read;
  TissueOptions tissue;
  std::string output;
  std::vector<std::string> outputs = {"cells", "h5ad", "reference", "report"};
  bool force = false;
  std::vector<std::filesystem::path> other_inputs;  ///< Which the output must not replace either.
  std::string title;                                ///< The report's; by default the inputs' names.
  bool reads_everything = false;                    ///< Even where no h5ad is written.
};

using Method = std::function<DomainResult(const Dataset&, Journal&)>;

inline constexpr const char* kDomainCountHelp =
    "Exactly this many domains; 5,8,12 gives a column for each. By default chosen from the data";

std::vector<Option> tissue_options(TissueOptions& options);
std::vector<Option> extension_options(ExtensionOptions& options);

/// The files of `settings.outputs`, the result's tables and run.json.
void write_outputs(const std::filesystem::path& folder, const MethodSettings& settings,
                   const RunRequest& request, const Dataset& dataset, const DomainResult& result,
                   Journal& journal);

/// Reads the inputs, runs `method` and writes the result folder.
void run_method(MethodSettings settings, const Method& method, const Invocation& invocation);

/// A command with the shared options that reads the inputs, runs `method` and writes the folder.
/// The caller adds the method's own options. `before_reading` may check them, and name the
/// annotations and embeddings that the method needs.
Command method_command(std::string name, std::string summary,
                       const std::shared_ptr<MethodSettings>& settings, Method method,
                       std::function<void()> before_reading = {});

}  // namespace parcella::cli
