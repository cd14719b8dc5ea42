#pragma once

#include <array>
#include <cstddef>

namespace parcella {

/// The kernel exp(−√(weighted sum of three squared distances)). Each distance is in units of its
/// root mean square over all pairs of cells.
struct MarkKernel {
  float factors;
  float space;
  float consensus;
};

/// The constants of guided domains. docs/correcting.md describes the steps.
struct GuideTuning {
  // The space in which cells are compared.

  double short_scale =
      1.0 / 3;            ///< The factors are smoothed evenly for this multiple of the scale,
  double long_scale = 2;  ///< and along layers for this one.
  std::size_t ensemble_rows = 12'000;
  std::size_t components = 16;  ///< Of the ensemble's finest mixtures.
  /// The mixtures' labels are reduced to principal components, fitted on this many cells.
  std::size_t consensus_rows = 256;
  std::size_t consensus_columns = 32;
  float between_samples = 4;  ///< The squared distance in space of cells in different samples.
  /// In larger samples, the local kernel reaches no more cells than in one of this size.
  double local_sample_size = 5000;

  // From marks alone.

  std::size_t most_anchors = 256;  ///< Of the marked cells, those that the kernels see,
  std::size_t least_anchors = 12;  ///< unless that leaves a domain with fewer.
  MarkKernel alike{1, 0, 0.3F};
  MarkKernel mixed{1, 1, 1};
  MarkKernel local{4, 60, 2};
  std::array<float, 3> kernel_shares{0.5F, 0.2F, 0.4F};  ///< Of those three.
  double kernel_ridge = 0.05;
  /// Where the other marks predict this share of the marks, one that they contradict by this margin
  /// is taken for a slip, and counts only locally.
  double least_agreement = 0.8;
  double slip_margin = 0.5;

  std::size_t mixture_rows = 6000;
  int mixture_rounds = 3;
  float prior_slope = 14;      ///< From the kernels' scores to the mixture's log-prior.
  float mixture_power = 0.5F;  ///< On its likelihood: smoothed factors overstate the evidence.
  double mixture_ridge = 0.05;
  double marks_weight = 0.3;  ///< Of all marks in the mixture's means, beside all cells' 1.

  // The final log-odds, from a logistic regression on the annotations of fifteen public sets.

  float kernel_slope = 6;
  float share_slope = 0.45F;
  float mixture_slope = 0.27F;
  float mixture_floor = 0.02F;
  float nearest_slope = 2;  ///< Of the softmax of the distances to each domain's mean mark,
  float nearest_sharpness = 8;
  float residual_slope =
      2.2F;  ///< and of the mixture's errors at the marks, carried to like cells.

  // From a result.

  std::size_t split_rows = 20'000;
  int split_rounds = 8;
  float consensus_weight = 0.7F;  ///< Beside the factors' 1.
  float stroke_weight = 0.5F;     ///< Of the marks in a part's centre, beside its cells.
  /// A stroke that only grazes a domain does not split it: this share of it must lie there.
  double least_stroke_share = 0.1;
  /// What a part needs to be split off: the distance of its unsmoothed cells from the rest, in
  /// standard deviations, and the share of its edges that stay inside it.
  struct Bar {
    double contrast;
    double coherence;
  };
  Bar new_domain{1.2, 0};
  Bar known_domain{2, 0.8};  ///< Higher, since most such marks only move a border.
  std::size_t local_anchors = 64;

  // Suggestions.

  std::size_t suggestions = 10;
  int doubt_rounds = 8;  ///< Of smoothing, so that doubtful patches come before doubtful specks.

  // Labels are marks if they cover less than this share of their samples, with fewer cells a
  // domain.

  double sparse_share = 1.0 / 3;
  std::size_t sparse_cells = 200;
};

inline constexpr GuideTuning kGuideTuning;

}  // namespace parcella
