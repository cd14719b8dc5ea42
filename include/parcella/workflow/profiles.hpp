#pragma once

#include "parcella/analysis/profiles.hpp"
#include "parcella/workflow/study.hpp"

// A study's margins and depth. `cell_types` names a column, or is empty for the study's own, if
// any.
namespace parcella {

/// The margin, then the depth, as far as `options` asks for them. Throws InputError for a domain
/// that is not there or has no border, and warns of the samples that lack one.
std::vector<Axis> find_axes(Study& study, const AxisOptions& options, Journal& journal);

Profiles profile_along(Study& study, const Axis& axis, const std::string& cell_types,
                       const Names& features);

/// Each cell's position and band.
Table cell_columns(const Axis& axis);

/// For Summaries::zones.
std::vector<ZoneSums> summarize_zones(Study& study, const AxisOptions& options,
                                      const std::string& cell_types, Journal& journal);

/// The same for the cohort in `options.folder`, of which one sample is held at a time.
std::vector<ZoneSums> summarize_cohort_zones(const StudyOptions& study, AxisOptions options,
                                             const std::string& cell_types, Journal& journal,
                                             const Invocation& call);

}  // namespace parcella
