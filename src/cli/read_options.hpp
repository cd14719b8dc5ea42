#pragma once

#include "cli/command.hpp"
#include "parcella/store/result_folder.hpp"

namespace parcella::cli {

/// The options of every command that reads inputs.
std::vector<Option> read_options(ReadOptions& options);

/// `read_inputs` with the host's readers.
Dataset read_dataset(const std::vector<std::string>& inputs, const ReadOptions& options,
                     const Invocation& invocation);

/// What the writers of a result folder need to know of this invocation.
RunRequest run_request(const std::vector<std::string>& inputs, const ReadOptions& options,
                       const Invocation& invocation);

/// `load_result` with the host's readers.
LoadedResult load_result(const std::string& folder, const Invocation& invocation,
                         const std::optional<std::string>& features = {});

}  // namespace parcella::cli
