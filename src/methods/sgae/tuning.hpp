#pragma once

#include <array>
#include <cstddef>

namespace parcella::autoencoder {

/// The constants of SGAE that no option sets. recipe.hpp and plan.cpp have the options' defaults.
struct Tuning {
  // The network and its input.

  /// The paper uses all genes. This is the most that `variable_genes` allows.
  int paper_genes = 10'000;
  /// A round of diffusion moves half of a value to the neighbours, and a convolution nearly all.
  double convolutions_per_round = 0.5;
  /// The second view looks this many times as far as the first, so Z blends two scales.
  int second_view_factor = 2;
  /// For cell types, a cell is joined to this many of the cells within two edges: the most alike.
  /// More of them blur rare types into common ones.
  std::size_t alike_neighbors = 3;
  /// Of each neighbour's neighbours, only so many are candidates, for cells may share one position.
  std::size_t most_second_neighbors = 16;

  // Training and embedding.

  /// Enough places in each batch that its statistics stand for the whole tissue's.
  std::size_t tiles_per_batch = 16;
  /// `tolerance` compares the mean loss of two runs of this many steps.
  std::size_t level_steps = 10;
  /// The cells that are embedded at a time. Each tile costs a pass over all nodes, hence the cap.
  std::size_t embedding_tile = 32'768;
  std::size_t most_embedding_tiles = 128;
  /// A tile's margin, in edges, over the root of the steps in a walk. Hardly any strays farther.
  double margin_per_root_step = 3;

  // Labels.

  /// One mixture depends much on its start, so this many vote. A multiple of 6 per scale gives
  /// each scale every ridge with every entropy weight.
  std::size_t fits = 18;
  /// For domains, the further rounds of diffusion that a fit sees, as multiples of the reach...
  std::array<double, 3> scales{0, 1, 3};
  /// ... as long as the tissue has this many cells a round, and so some dozens of patches.
  double cells_per_round = 120;
  /// These are large: a network bends a few strong factors into many faint directions, which an
  /// exact covariance would blow up.
  std::array<double, 3> ridges{0.005, 0.02, 0.05};
  std::array<double, 2> entropy_weights{0.1, 0.6};
  /// The Gaussians per cell type before they are chained. With fewer, common types are cut up.
  std::array<std::size_t, 2> states_per_type{4, 5};
  int state_iterations = 20;
  /// The cells that all fits label, and the fewest that each is fitted to, in all and per group.
  std::size_t sketch_rows = 20'000;
  std::size_t domain_fit_rows = 2048;
  std::size_t type_fit_rows = 4096;
  std::size_t fit_rows_per_group = 128;
  /// A smaller share of the cells does not count as a group.
  double crumb_share = 0.003;
  /// As in scanpy.
  std::size_t leiden_neighbors = 15;
};

inline constexpr Tuning kTuning;

}  // namespace parcella::autoencoder
