#pragma once

#include <memory>

#include "parcella/core/graph.hpp"
#include "parcella/core/table.hpp"

namespace parcella {

/// The files in a result folder that hold an Evaluation's tables.
inline constexpr const char* kEvaluationFile = "evaluation.csv";
inline constexpr const char* kEvaluationClassesFile = "evaluation_classes.csv";

/// `scope` is "sample" for one sample, "mean" for the mean over the scored samples, and "overall"
/// for all cells together, which also asks that a domain means the same in every sample.
struct Evaluation {
  /// scope, sample, n_cells, ari, rand_index, nmi, ami, fowlkes_mallows, homogeneity, completeness,
  /// v_measure, mean_f1, morans_i, truth_morans_i. Moran's I is the mean over domains or classes.
  Table scores;
  /// scope, sample, class, n_cells, best_domain, f1, precision, recall. Has no "mean" rows.
  Table classes;
};

/// Scores domains on the cells that have a truth. It takes a cohort in any number of parts, and
/// keeps only counts.
class Evaluator {
 public:
  Evaluator();
  ~Evaluator();

  /// Whole samples. The levels of `truth` and `domains` must start with those of the part before.
  /// `spatial` has a node per cell.
  void add(const Categorical& truth, const Categorical& domains, const Categorical& samples,
           const Graph& spatial);
  /// Throws InputError if no cell has a truth.
  Evaluation finish() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// For all samples at once.
Evaluation evaluate(const Categorical& truth, const Categorical& domains,
                    const Categorical& samples, const Graph& spatial);

}  // namespace parcella
