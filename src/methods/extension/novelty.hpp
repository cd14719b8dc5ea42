#pragma once

#include <span>
#include <vector>

#include "parcella/core/matrix.hpp"

namespace parcella {

// Profiles are rows of centred and weighted features, as in Reference::profiles.

/// The mixes of some profiles, each pushed away from their mean by a factor. A region that was
/// picked by its features is purer than the domain that it belongs to, and must still be inside.
class Hull {
 public:
  Hull(Matrix<float> profiles, float exaggeration);
  /// From the nearest mix to `profile`.
  std::vector<float> residual(std::span<const float> profile) const;

 private:
  Matrix<float> corners_;
  Matrix<double> gram_;
};

/// The known domains, and what they can explain.
class KnownProfiles {
 public:
  /// `variants` holds, per domain, profiles of its parts. `fallback_unit` serves a single domain.
  KnownProfiles(Matrix<float> profiles, const std::vector<Matrix<float>>& variants,
                double fallback_unit);

  const Matrix<float>& profiles() const { return profiles_; }
  /// The median distance from a domain to its nearest: how different domains have to be.
  double unit() const { return unit_; }
  /// What is left of `profile` after the best mix of domains.
  std::vector<float> residual(std::span<const float> profile) const {
    return mixes_.residual(profile);
  }
  /// The squared distance to the nearest mix of one domain's parts.
  double squared_distance_to_variants(std::span<const float> profile) const;

 private:
  Matrix<float> profiles_;
  Hull mixes_;
  std::vector<Hull> variants_;
  double unit_;
};

/// The parts of one sample, largest first.
struct Regions {
  Matrix<float> profiles;
  std::vector<double> cells;
  /// For intensities, the shift of a brighter scan, which is always plausible.
  std::vector<float> gain;
  double variance = 0;  ///< Of one cell, summed over the features.
};

struct Verdict {
  std::vector<float> shift;  ///< The sample's batch shift, per feature.
  /// Whether unlike regions agree on the shift. If not, it is the smallest that fits, or zero.
  bool is_confirmed = false;
  std::vector<bool> is_novel;
  Matrix<float> residuals;
};

/// `first_shift` is the discriminant's estimate; it is empty where no shift is allowed.
Verdict judge_regions(const KnownProfiles& known, const Regions& regions,
                      std::vector<float> first_shift, double batch_spread, double threshold);

/// Groups residuals that point the same way, numbered by falling number of cells.
std::vector<Index> group_by_direction(const Matrix<float>& residuals,
                                      std::span<const double> cells);

/// The row of `profiles` that is nearest to `profile`.
std::size_t nearest_domain(const Matrix<float>& profiles, std::span<const float> profile);

double squared_length(std::span<const float> vector);

}  // namespace parcella
