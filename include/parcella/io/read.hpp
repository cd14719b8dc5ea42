#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "parcella/core/dataset.hpp"
#include "parcella/core/journal.hpp"

namespace parcella {

struct ReadOptions {
  /// "obsm/NAME", "layers/NAME" or "obs/COLUMN"; empty for the main matrix.
  std::string features;
  std::string sample_key;  ///< By default a column named "sample", else one sample per input.
  std::optional<double> um_per_unit;
  /// Whether to read every annotation and embedding, or only those named below.
  bool everything = true;
  std::vector<std::string> annotations;
  std::vector<std::string> embeddings;
};

/// Detects each input's format, and joins the inputs into one valid dataset.
Dataset read_inputs(const std::vector<std::filesystem::path>& inputs, const ReadOptions& options,
                    Journal& journal);

}  // namespace parcella
