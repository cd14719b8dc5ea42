#pragma once

#include "methods/extension/hull.hpp"
#include "methods/extension/regions.hpp"
#include "parcella/methods/extension.hpp"

namespace parcella {

// Profiles are rows of centred and weighted features, as in Reference::profiles, but only of the
// features that a query shares.

/// Shrinks the directions in which neighbourhoods vary within the reference's domains, so that
/// Euclidean distances become Mahalanobis distances.
struct Whitening {
  Matrix<float> directions;    ///< Features × directions, orthonormal.
  std::vector<float> factors;  ///< Per direction. All other directions have 1.
  float unit = 1;

  Matrix<float> apply(Matrix<float> rows) const;
  Matrix<float> undo(Matrix<float> rows) const;
};

struct NovelRegions {
  std::vector<Index> groups;  ///< Per region its novel group, or kUnassigned if it is known.
  std::vector<float> shift;   ///< The sample's batch shift, per feature.
  /// Whether unlike regions agree on the shift. If not, it is a small one that fits, or zero.
  bool is_confirmed = false;
};

/// Tests whether a sample's regions are mixes of the reference's domains. The null distribution of
/// a region's distance from its best mix comes from the reference's own regions.
class NoveltyTest {
 public:
  /// `features` are the reference's that the query shares, and `profiles` the domains' in those.
  NoveltyTest(const Reference& reference, std::span<const Index> features, Matrix<float> profiles);

  /// What is left of `profile` after the best mix of domains.
  std::vector<float> residual(std::span<const float> profile) const {
    return plain_hull_.project(profile).residual;
  }

  /// `first_shift` is the discriminant's estimate; it is empty where no shift is allowed.
  NovelRegions run(RegionProfiles regions, std::vector<float> first_shift,
                   const ExtensionOptions& options) const;

 private:
  /// Whitened regions, less a shift, projected on a hull.
  struct Fit {
    std::vector<float> shift;
    std::vector<Hull::Projection> projections;
    Matrix<float> mixes;            ///< Each region's best mix.
    std::vector<double> excess;     ///< Squared residuals, less their sampling error.
    std::vector<double> distances;  ///< Their roots over the tolerance: the test statistic.
    std::vector<double> weights;    ///< Robust weights: they sum to 1, and outliers have almost 0.
  };

  Fit fit_at(const Hull& hull, const RegionProfiles& regions, std::vector<float> shift) const;
  Fit fit_robustly(const RegionProfiles& regions, std::vector<float> shift) const;
  std::optional<Fit> best_fit(const RegionProfiles& regions, std::vector<float> first_shift) const;
  bool is_confirmed(const Fit& fit, const RegionProfiles& regions) const;
  bool is_plausible(std::span<const float> whitened_shift) const;
  /// Lowers the distances of the regions that are like a part of one domain.
  void allow_for_variants(Fit& fit, const RegionProfiles& regions) const;
  void calibrate(const Reference& reference, const Matrix<float>& patterns);
  /// The distance that known regions of that mean exceed at the rate `false_novelty`.
  double critical_distance(double mean, double false_novelty) const;

  Matrix<float> profiles_;
  Hull plain_hull_;
  Whitening whitening_;
  Hull hull_;                   ///< Whitened.
  std::vector<Hull> variants_;  ///< Per domain, of its parts; whitened.
  std::vector<float> center_;
  std::vector<double> cells_;  ///< Per domain.
  /// For intensities, the shift of a brighter scan, which is plausible at any size.
  std::vector<float> gain_;
  double longest_shift_ = 0;
  double null_mean_ = 0;
  double null_deviation_ = 0;
};

/// Groups residuals that point the same way, numbered by falling number of cells.
std::vector<Index> group_by_direction(const Matrix<float>& residuals,
                                      std::span<const double> cells);

}  // namespace parcella
