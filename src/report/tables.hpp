#pragma once

#include "parcella/report/report.hpp"

namespace parcella {

/// The true numbers of cells, whatever the maps show.
struct Census {
  std::vector<std::string> samples;  ///< The dataset's, then any that only the composition has.
  std::vector<std::string> domains;  ///< Likewise.
  Matrix<std::size_t> counts;        ///< Samples × domains, after a column of unassigned cells.
  std::size_t cells = 0;
  std::size_t assigned = 0;

  /// A reference may have domains that these samples lack.
  std::size_t domains_present() const;
};

Census take_census(const Dataset& dataset, const Categorical& domains,
                   const ReportContent& content);

/// The tests that the page has room for, least p-value first within each family, and their points.
Comparison shorten(const Comparison& comparison);

/// A few instances of each domain, evenly from the largest to the smallest that the edge spares.
Table example_instances(const Table& instances);

/// A margin's or depth's profile over all samples: domain, measure, name, position and value.
Table pool_profile(const Table& profile);

}  // namespace parcella
