#pragma once

#include <string_view>
#include <vector>

#include "parcella/core/graph.hpp"

namespace parcella {

// A slide is imaged in tiles, or fields of view, whose gains differ. Treating each as a batch would
// also remove whatever tissue differs among them. But cells that face each other across a seam are
// the same tissue, so the step there is technique.

/// Whether a column of that name may number tiles, as "fov" and "tile_nr" do.
bool names_tiles(std::string_view column);

/// Whether it may name tiles, slides or batches. Every front end reads these columns, so that no
/// result depends on what else was read.
bool names_technique(std::string_view column);

/// Whether the groups are compact patches of the graph that meet, as tiles are.
bool lie_like_tiles(const Graph& graph, std::span<const Index> groups);

/// Each cell's tile in a grid whose straight seams show in `values`, or nothing if there is no such
/// grid. Rectangular domains are told from tiles by having no structure inside.
std::vector<Index> find_tile_grid(const Matrix<float>& values, const Matrix<double>& positions,
                                  const Graph& graph, double spacing);

/// Tiles × features: what to subtract from each tile's values. It is empty unless the seams have
/// larger steps than lines through the tiles' middles have. A negative tile is none.
Matrix<float> seam_steps(const Matrix<float>& values, const Matrix<double>& positions,
                         const Graph& graph, std::span<const Index> tiles);

}  // namespace parcella
