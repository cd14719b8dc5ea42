#pragma once

#include <string>
#include <vector>

#include "parcella/core/options.hpp"
#include "parcella/features/modalities.hpp"
#include "parcella/methods/naming.hpp"
#include "parcella/methods/result.hpp"
#include "parcella/methods/tissue.hpp"

namespace parcella {

/// The default method: a consensus of Gaussian mixtures on spatial factors, smoothed at scales that
/// come from the data.
struct PartitionOptions {
  std::vector<int> n_domains;  ///< Exact counts, all from one run. If empty, one is chosen.
  /// Numbers of nested groups of the domains, each to become a column such as "domain_level3".
  std::vector<int> levels;
  Names modalities;                      ///< As `parse_modalities` takes them.
  std::vector<MarkerList> marker_lists;  ///< To name the domains by.
  /// A label in the annotation `within_key`. Only its cells are divided, into "LABEL.1", ...; the
  /// others keep their label.
  std::string within;
  std::string within_key = "domain";
  int sketch_size = 30'000;  ///< The most cells to fit on. The fit then labels all.
};

OptionTable options_of(PartitionOptions& options);
/// Throws InputError for a setting out of range, or for settings that conflict.
void check_options(const PartitionOptions& options);

/// The domains are a level of one tree (see cut_tree). The result has the columns "domain_coarse"
/// and "domain_fine"; the tables "tree", "hierarchy", "domain_evidence" and, if the count was
/// chosen, "k_evidence"; and the embeddings "partition_probabilities" and, unless `within` is
/// given, "X_partition".
DomainResult partition(const Dataset& dataset, const TissueOptions& tissue_options,
                       const PartitionOptions& options, Journal& journal);

}  // namespace parcella
