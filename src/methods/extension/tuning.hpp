#pragma once

#include <cstddef>

namespace parcella {

/// The constants of extension. Distances are in units of the median distance from a reference
/// domain to its nearest.
struct ExtensionTuning {
  // Making a query comparable.

  /// Neighbours' counts are summed while the reference's cells are this many times as deep,
  double pooling_depth_ratio = 5;
  std::size_t least_pools = 100;  ///< as long as this many pools are left.
  /// A marker's contrast is changed by at most this factor, so a failed stain's noise stays small,
  double most_contrast = 2;
  /// and only if that leaves at most this share of the variance between domains unexplained.
  double most_contrast_misfit = 0.15;
  /// A batch shift up to this is accepted even if only one kind of tissue shows it.
  double plausible_shift = 0.6;

  // Novelty.

  std::size_t spare_regions = 6;   ///< A sample is cut into this many more than there are domains,
  std::size_t least_regions = 10;  ///< but between these many.
  std::size_t most_regions = 32;
  std::size_t variants = 6;  ///< The clusters within a domain that count as known tissue too.
  /// Regions are purer than annotated domains, so the known profiles are spread out by this factor.
  float hull_inflation = 1.5F;
  /// A distinctive domain differs more between samples than an average one: the tolerance grows
  /// with this factor times the distance of a region's best mix from the centre of the domains.
  double tolerance_slope = 2;
  /// The least standard deviation of the known regions' distances, as a value and over their mean.
  /// The reference's own regions understate it, since its profiles were fitted to them.
  double least_spread = 0.23;
  double least_relative_spread = 0.65;
  /// A batch effect is no pure shift: their mean distance is at least this share of its length.
  double misfit_per_shift = 0.15;
  /// Novel regions whose residuals have this cosine get one name.
  double same_domain_cosine = 0.6;

  // Labelling.

  /// Added to each variance, as a share of it, since the scales are nearly collinear.
  double reference_shrinkage = 0.02;
  double sample_shrinkage = 0.1;
  /// The classifier labels a sample whose class means lie within this factor times the misfit of
  /// the worst of the reference's own samples, plus this share of the spread of the class means.
  double misfit_factor = 1.5;
  double misfit_allowance = 0.1;

  // The paper's variant.

  /// γ times the number of nodes. At 2 hardly anything is novel, and at 8 a sixth of a kidney is.
  double paper_resolution = 6;
};

inline constexpr ExtensionTuning kExtension;

}  // namespace parcella
