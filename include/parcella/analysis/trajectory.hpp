#pragma once

#include <string>
#include <vector>

#include "parcella/core/dataset.hpp"
#include "parcella/core/journal.hpp"
#include "parcella/core/options.hpp"
#include "parcella/core/random.hpp"

namespace parcella {

struct TrajectoryOptions {
  int neighbors = 15;  ///< The cell itself counts, as in scanpy.
  /// Pseudotime starts at the cell of this domain that lies farthest from the other domains.
  std::string root;
  std::string root_cell;  ///< Or at this cell: its id, or "SAMPLE/ID" where ids repeat.
  std::string group_key;  ///< An annotation to score pseudotime by. By default the domains.
  Seed seed = kDefaultSeed;
};

OptionTable options_of(TrajectoryOptions& options);

struct Trajectory {
  /// domain_a, domain_b, n_edges, connectivity, in_tree: each pair once. The tree spans the
  /// strongest connections (PAGA; Wolf et al. 2019). The edges of a large dataset are
  /// estimated from a subsample of each domain.
  Table paga;
  /// Diffusion pseudotime (Haghverdi et al. 2016), from 0 to 1. Empty without a root; NaN for cells
  /// that are unassigned or that no path joins to the root.
  std::vector<double> pseudotime;
  /// scope, group, n_cells, mean, deviation, f_score. A row of scope "group" has the ANOVA F-score
  /// of that group against the rest, and the last, of scope "overall", that of all groups.
  Table groups;
};

/// `embedding` has a row per cell of the dataset.
Trajectory trace_trajectory(const Dataset& dataset, const Categorical& domains,
                            const Matrix<float>& embedding, const TrajectoryOptions& options,
                            Journal& journal);

}  // namespace parcella
