#pragma once

#include "parcella/analysis/compare.hpp"

namespace parcella {

/// The samples of one donor in one group. Without a known donor, a sample is its own.
struct Replicate {
  std::string name;
  Index group = 0;
  Index donor = 0;
};

struct Design {
  std::vector<std::string> groups;
  std::vector<Replicate> replicates;  ///< By group.
  std::map<std::string, Index, std::less<>> replicate_of_sample;
  bool donors_span_groups = false;
};

/// Throws InputError for a column or group that is not there, and for fewer than two groups.
Design make_design(const Table& samples, const CompareOptions& options, Journal& journal);

/// Something measured once per replicate.
struct Measure {
  std::string family;
  std::string domain;
  std::string name;
  std::vector<double> values;  ///< NaN where a replicate has none.
};

/// A gene with fewer counts in a domain or a band, over all replicates, is not worth a test.
inline constexpr double kLeastCounts = 10;

/// The densities or the expression along one axis, zone by zone.
std::vector<Measure> measure_zones(const std::vector<ZoneSums>& all, const std::string& axis,
                                   bool is_expression, const Design& design, int min_cells);

/// By family, then domain. Leaves out what no replicate has, and genes with next to no counts.
std::vector<Measure> measure_replicates(const Summaries& summaries, const Design& design,
                                        int min_cells);

}  // namespace parcella
