#pragma once

#include <filesystem>

#include "parcella/analysis/summaries.hpp"

namespace parcella {

inline constexpr const char* kSamplesFile = "samples.csv";
inline constexpr const char* kCompositionFile = "composition.csv";
inline constexpr const char* kInstancesFile = "instances.csv";
inline constexpr const char* kPseudobulkFile = "pseudobulk.csv";

/// Straight into `folder`, which usually is a StagedFolder's path.
void write_summaries(const std::filesystem::path& folder, const Summaries& summaries);

/// The folder's samples.csv. All that describes a sample is text, even if it looks like a number.
Table read_sample_table(const std::filesystem::path& folder);

}  // namespace parcella
