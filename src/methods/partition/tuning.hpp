#pragma once

#include <array>
#include <cstddef>

namespace parcella {

/// The constants of the default method, and of the choice of domains that all methods share.
/// docs/partition-benchmarks.md says what each part is worth.
struct PartitionTuning {
  // The ensemble.

  /// The factors are smoothed for these multiples of the scale,
  std::array<double, 4> scale_multiples{0.5, 1, 2, 4};
  /// but for at most one round per this many nodes, which leaves some dozens of separate patches.
  double nodes_per_round = 120;
  /// The factors that the mixtures see as they are. The others see each row's direction in all.
  std::size_t plain_factors = 12;
  double ridge = 0.02;                   ///< As in MergingOptions.
  double slack = 0.02;                   ///< As in MergingOptions.
  double entropy_weight = 0.1;           ///< As in MergingOptions.
  std::size_t least_fits = 16;           ///< Where the views are few, each is fitted several times.
  std::size_t least_draws = 4096;        ///< The rows that one fit draws from the sketch,
  std::size_t draws_per_component = 20;  ///< unless its finest mixture needs more.
  /// The numbers of components at which each fit labels the cells: steps of √2.
  std::array<std::size_t, 13> ladder{2, 3, 4, 6, 8, 11, 16, 23, 32, 45, 64, 91, 128};
  /// The ladder ends here unless more domains are asked for or found.
  std::size_t least_top = 16;
  double headroom = 1.2;  ///< The top of the ladder over the most domains that it can vouch for.

  // The tree.

  std::size_t least_atoms = 120;        ///< The groups of like cells that the tree is built from,
  std::size_t atoms_per_component = 3;  ///< unless the top of the ladder needs more.
  double size_exponent = 0.5;           ///< As in LinkOptions.
  double crumb_share = 0.001;           ///< Smaller groups are joined first; see crumb_size.
  /// The fine level has twice the domains, but between these many more.
  std::size_t least_extra = 4;
  std::size_t most_extra = 20;

  // The choice of domains.

  std::size_t most_domains = 100;
  /// A domain must raise the score by this many nodes' share of the tissue. On a small section,
  /// smoothing alone makes any patch look distinct.
  double nodes_per_domain = 20;
  std::size_t silhouette_rows = 6000;
  /// The nodes that a round of diffusion in the plane adds to those that a value is the mean of.
  double nodes_averaged_per_round = 3.6;

  /// Bounds on the figures of DomainEvidence.
  struct Bar {
    double coherence;
    double stability;
    double separation;
    double contrast;
  };
  /// A domain below any of these is dissolved.
  Bar weak{.coherence = 0.3, .stability = 0.25, .separation = 0, .contrast = 0.6};
  /// A structure that reaches all of these is a domain, whatever its share of the tissue. Halving
  /// an even gradient gives a separation of 3.5.
  Bar clear{.coherence = 0.7, .stability = 0.6, .separation = 5, .contrast = 2};
  double least_clear_nodes = 20;
  /// A rim is less coherent than a clear structure, and nearer than this to a mix of its two sides.
  double rim_contrast = 1.5;
  /// The first factor's autocorrelation, over that of shuffled cells, below which all is one
  /// domain.
  double least_structure = 1.2;

  // Confidence: a logistic regression of agreement with the annotations of fifteen public sets.

  float association_slope = 4.1F;
  float interior_slope = 1.9F;
  float intercept = -2.9F;
};

inline constexpr PartitionTuning kTuning;

}  // namespace parcella
