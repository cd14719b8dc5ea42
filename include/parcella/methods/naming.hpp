#pragma once

#include <string>
#include <vector>

#include "parcella/core/dataset.hpp"
#include "parcella/core/journal.hpp"

namespace parcella {

/// Features that are known to be high in one structure.
struct MarkerList {
  std::string name;
  std::vector<std::string> features;  ///< Matched in any letter case.
};

/// Marker lists matched to a dataset's features.
class DomainNamer {
 public:
  /// Warns of markers that the dataset lacks. Throws InputError if it lacks all.
  DomainNamer(const Dataset& dataset, std::span<const MarkerList> lists, Journal& journal);

  /// Names each domain after the list whose markers stand out most in it, if any does. Several
  /// domains of one list become "NAME_1", "NAME_2", ... Returns the table domain, list, score,
  /// where a score is the markers' mean over the domain, in standard deviations above their overall
  /// mean.
  Table rename(Categorical& domains, ValueKind kind) const;

 private:
  const Dataset& dataset_;
  std::vector<std::string> names_;
  std::vector<std::vector<Index>> features_;
};

}  // namespace parcella
