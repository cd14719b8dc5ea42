#pragma once

#include "methods/factor_field.hpp"

namespace parcella {

/// All that a guided fit needs and that does not depend on the marks. Matrices have a row per node
/// of the field, and are centred and scaled so that two rows' squared distance averages 1.
struct GuideSpace {
  GuideSpace(const Dataset& dataset, const TissueOptions& options, Journal& journal);

  std::size_t size() const { return graph.size(); }

  std::shared_ptr<const Tissue> layout;
  std::vector<Index> node_of_cells;  ///< kUnassigned for a cell without a measurement.
  std::vector<Index> cell_of_nodes;  ///< One of a pool's cells.
  Graph graph;
  std::vector<Index> samples;

  Matrix<float> unsmoothed;  ///< The spatial factors.
  Matrix<float> factors;     ///< Both kinds of them, each at a short and a long scale.
  /// Distances here follow the share of the ensemble's mixtures that part two nodes.
  Matrix<float> consensus;
  Matrix<float> places;  ///< Around their sample's centre.
  float local_zoom = 1;  ///< On squared distances in space, for what must stay local.

  /// A weighted sketch of the nodes, on which mixtures are fitted. The weights sum to 1.
  std::vector<Index> sketch_nodes;
  std::vector<float> sketch_weights;
};

}  // namespace parcella
