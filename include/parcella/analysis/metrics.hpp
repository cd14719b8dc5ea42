#pragma once

#include <span>
#include <vector>

#include "parcella/core/graph.hpp"

namespace parcella {

// Rows whose truth is negative are not scored. Rows whose prediction is negative form one more
// group, so that leaving hard cells unassigned earns nothing.

/// The predicted label that fits one true class best, by F1.
struct ClassMatch {
  Index truth = 0;
  std::size_t size = 0;
  Index predicted = -1;  ///< Negative if none of the class's rows has a label.
  double f1 = 0;
  double precision = 0;
  double recall = 0;
};

/// As scikit-learn defines them, with the arithmetic mean of the entropies for NMI and AMI. All are
/// NaN if no row is scored.
struct Agreement {
  std::size_t scored = 0;
  double ari;
  double rand_index;
  double nmi;
  double ami;
  double fowlkes_mallows;
  double homogeneity;
  double completeness;
  double v_measure;
  std::vector<ClassMatch> classes;  ///< Those that occur, ascending.
};

Agreement agreement(std::span<const Index> truth, std::span<const Index> predicted);

double adjusted_rand_index(std::span<const Index> truth, std::span<const Index> predicted);

/// Moran's I of each label's indicator among `nodes`, which must hold all their neighbours. Every
/// edge weighs 1. NaN for a label that no node or every node has.
std::vector<double> label_autocorrelation(const Graph& graph, std::span<const Index> nodes,
                                          std::span<const Index> labels, std::size_t label_count);

}  // namespace parcella
