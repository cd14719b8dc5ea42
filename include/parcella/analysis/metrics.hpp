#pragma once

#include <map>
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

/// The scored rows of each truth and prediction that occur together. Those of two samples add up.
using PairCounts = std::map<std::pair<Index, Index>, double>;

PairCounts count_pairs(std::span<const Index> truth, std::span<const Index> predicted);

Agreement agreement(const PairCounts& counts);

double adjusted_rand_index(std::span<const Index> truth, std::span<const Index> predicted);

/// Moran's I of each label's indicator, over the nodes of one graph or several. Every edge
/// weighs 1.
class LabelAutocorrelation {
 public:
  explicit LabelAutocorrelation(std::size_t label_count = 0) : sums_(label_count) {}

  /// `nodes` must hold all their neighbours.
  void add(const Graph& graph, std::span<const Index> nodes, std::span<const Index> labels);
  /// NaN for a label that no node or every node has.
  std::vector<double> values() const;

 private:
  struct Sums {
    double size = 0;
    double degree = 0;
    double inside = 0;
  };
  std::vector<Sums> sums_;
  double nodes_ = 0;
  double degree_ = 0;
};

}  // namespace parcella
