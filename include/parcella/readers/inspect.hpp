#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "parcella/io/read.hpp"

namespace parcella {

/// Something in the files that is not in the dataset.
struct Omission {
  std::string what;  ///< Such as "cells", "features" or "columns".
  std::size_t count = 0;
  std::string reason;
  std::vector<std::string> names;  ///< All features and columns; of cells, the first few.
};

/// "3 features (a, b, c): reason".
std::string describe(const Omission& omission);

/// What reading one input found.
struct Findings {
  std::filesystem::path path;  ///< The main file or folder.
  std::string format;
  std::string unit = "unstated";  ///< Of the file's coordinates, such as "pixel" or "um".
  std::optional<double> um_per_unit;
  std::size_t cells = 0;
  std::size_t features = 0;
  bool has_guessed_features = false;  ///< Neither the format nor the user named them.
  std::vector<std::string> columns;   ///< Every annotation there is, read or not.
  std::vector<std::string> notes;     ///< What was chosen.
  std::vector<std::string> warnings;
  std::vector<Omission> omissions;
};

struct Inspection {
  Dataset dataset;
  double total = 0;  ///< The sum of the dataset's values.
  std::vector<Findings> inputs;
  std::vector<std::string> unshared_features;  ///< Left out, since not every input has them.
};

/// As `read_inputs`, with an account of it. Values that are absent or all zero are a warning,
/// not an error.
Inspection inspect_inputs(const std::vector<std::filesystem::path>& inputs,
                          const ReadOptions& options, Journal& journal);

}  // namespace parcella
