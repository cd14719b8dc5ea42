#pragma once

#include <vector>

#include "parcella/core/graph.hpp"
#include "parcella/core/matrix.hpp"
#include "parcella/core/random.hpp"

namespace parcella {

/// Some rows that stand for all. Unusual rows are drawn more often and weigh less, so that a rare
/// group is well described and weighted sums stay unbiased.
struct Sketch {
  std::vector<Index> rows;        ///< Ascending.
  std::vector<float> weights;     ///< How many of the original rows each stands for.
  std::vector<float> importance;  ///< In proportion to an original row's chance to be drawn.
};

/// Every row, with half of the importance shared equally and half by squared standard score.
Sketch whole_sketch(const Matrix<float>& points);

/// At most `count` of the sketch's rows, one from each stretch of equal importance, which spreads
/// them evenly over rows in spatial order. The result's `rows` are positions in `sketch`.
Sketch draw(const Sketch& sketch, std::size_t count, Random& random);

/// At most `count` nodes of a whole sketch, drawn as pairs of neighbours, so that the edges among
/// them stand for all edges.
Sketch draw_pairs(const Sketch& whole, const Graph& graph, std::size_t count, Random& random);

}  // namespace parcella
