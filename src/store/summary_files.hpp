#pragma once

#include <filesystem>
#include <functional>

#include "parcella/analysis/summaries.hpp"

namespace parcella {

inline constexpr const char* kSamplesFile = "samples.csv";
inline constexpr const char* kCompositionFile = "composition.csv";
inline constexpr const char* kInstancesFile = "instances.csv";
inline constexpr const char* kPseudobulkFile = "pseudobulk.csv";

/// Calls visit(file name, table) for each table that there is.
void for_each_summary(const Summaries& summaries,
                      const std::function<void(const char*, const Table&)>& visit);

/// Straight into `folder`, which usually is a StagedFolder's path.
void write_summaries(const std::filesystem::path& folder, const Summaries& summaries);

/// The folder's samples.csv. All that describes a sample is text, even if it looks like a number.
Table read_sample_table(const std::filesystem::path& folder);

Summaries read_summaries(const std::filesystem::path& folder);

/// Adds to `samples` the columns of a table that has a row per sample and a column "sample".
void annotate_samples(Table& samples, const std::filesystem::path& sheet, Journal& journal);

}  // namespace parcella
