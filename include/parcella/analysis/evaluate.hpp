#pragma once

#include "parcella/core/graph.hpp"
#include "parcella/core/table.hpp"

namespace parcella {

/// `scope` is "sample" for one sample, "mean" for the mean over the scored samples, and "overall"
/// for all cells together, which also asks that a domain means the same in every sample.
struct Evaluation {
  /// scope, sample, n_cells, ari, rand_index, nmi, ami, fowlkes_mallows, homogeneity, completeness,
  /// v_measure, mean_f1, morans_i, truth_morans_i. Moran's I is the mean over domains or classes.
  Table scores;
  /// scope, sample, class, n_cells, best_domain, f1, precision, recall. Has no "mean" rows.
  Table classes;
};

/// Scores `domains` on the cells that have a truth, and throws InputError if none has. `spatial`
/// has a node per cell.
Evaluation evaluate(const Categorical& truth, const Categorical& domains,
                    const Categorical& samples, const Graph& spatial);

}  // namespace parcella
