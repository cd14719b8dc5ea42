#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "parcella/io/read.hpp"
#include "parcella/methods/result.hpp"

namespace parcella {

inline constexpr const char* kCellsFile = "cells.csv";
inline constexpr const char* kResultFile = "result.h5ad";
inline constexpr const char* kRunFile = "run.json";

/// What was asked of a run.
struct RunRequest {
  std::vector<std::string> arguments;  ///< The command line, without the program's name.
  std::vector<std::filesystem::path> inputs;
  ReadOptions read;
  Record settings;
};

/// What run.json holds.
struct RunRecord : RunRequest {
  std::string version;
  std::string method;
  Record choices;
  std::vector<std::pair<std::string, double>> seconds;
  std::vector<std::string> warnings;
};

// Each of these writes its file into `folder`, which usually is a StagedFolder's path.

void write_cells_csv(const std::filesystem::path& folder, const Dataset& dataset,
                     const DomainResult& result);

/// Each of the result's tables, as NAME.csv.
void write_result_tables(const std::filesystem::path& folder, const DomainResult& result);

/// The request's inputs with the results added. `dataset` must be what `read_inputs` gave for the
/// request, best with `everything` set, which spares reading again. A request without inputs
/// stands for a dataset made in memory.
void write_result_h5ad(const std::filesystem::path& folder, const RunRequest& request,
                       const Dataset& dataset, const DomainResult& result, Journal& journal);

/// Call it last, so that it has every stage's time.
void write_run_json(const std::filesystem::path& folder, const RunRequest& request,
                    const DomainResult& result, const Journal& journal);

/// Throws InputError if `folder` is no result folder.
RunRecord read_run_json(const std::filesystem::path& folder);

struct LoadedResult {
  Dataset dataset;  ///< With the input's annotations under their own names, and no results.
  DomainResult result;
  RunRecord run;
};

struct LoadOptions {
  /// As in ReadOptions. By default, the features that the run used.
  std::optional<std::string> features;
  ForeignReaders foreign;
};

/// From result.h5ad or, where that was not written, from cells.csv and the inputs in run.json.
LoadedResult load_result(const std::filesystem::path& folder, const LoadOptions& options,
                         Journal& journal);

}  // namespace parcella
