#pragma once

#include <span>
#include <vector>

#include "parcella/core/graph.hpp"

namespace parcella {

/// The size below which a partition is a crumb: `share` of the cells, capped so that a large cohort
/// keeps a structure that is plain in one sample.
std::size_t crumb_size(std::size_t cells, double share);

/// Unassigns the cells of every label smaller than `least_size`.
void drop_small(std::vector<Index>& labels, std::size_t least_size);

/// Gives unassigned cells their neighbours' commonest label, spreading inwards. Cells that no label
/// reaches stay unassigned.
void fill_from_neighbors(const Graph& graph, std::vector<Index>& labels);

/// Gives each cell the label held by more than half of its neighbours, if there is one. A label
/// that would vanish keeps its cells, so the number of domains does not change.
void smooth_labels(const Graph& graph, std::vector<Index>& labels, int rounds = 1);

/// Per cell, the share of its edge weight that stays within its label; 0 if it has no label or
/// edge.
std::vector<float> share_inside(const Graph& graph, std::span<const Index> labels);

}  // namespace parcella
