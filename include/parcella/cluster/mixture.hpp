#pragma once

#include <span>
#include <vector>

#include "parcella/core/matrix.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/random.hpp"

namespace parcella {

/// Gaussians that share one covariance.
struct Mixture {
  Matrix<float> means;
  Matrix<double> covariance;
  std::vector<double> weights;
};

/// A mixture's log-probabilities, up to a term that all components share. They are linear.
class Discriminant {
 public:
  Discriminant() = default;
  explicit Discriminant(const Mixture& model);

  std::size_t components() const { return biases_.size(); }
  /// Components × points, for points packed as columns. Features past the model's are ignored.
  Matrix<float> scores(const PackedMatrix& columns) const;
  /// Each point's likeliest component.
  std::vector<Index> labels(const PackedMatrix& columns) const;

 private:
  Matrix<float> slopes_;
  std::vector<float> biases_;
};

std::vector<Index> likeliest_components(const Mixture& model, const Matrix<float>& points);

/// Points × components.
Matrix<float> posteriors(const Mixture& model, const Matrix<float>& points);

/// The squared Mahalanobis distances between the means.
Matrix<double> squared_distances(const Mixture& model);

struct MixtureOptions {
  int starts = 10;
  int max_iterations = 100;
  double tolerance = 1e-3;  ///< On the gain in mean log-likelihood.
  double ridge = 1e-5;      ///< Added to the covariance, as a share of its mean variance.
  /// Larger inputs are fitted on a random sample of this many rows, and then all are assigned.
  std::size_t sample_size = 30'000;
  Seed seed = kDefaultSeed;
};

struct MixtureResult {
  Mixture model;
  std::vector<Index> labels;  ///< The likeliest component. A component may win no row.
  double log_likelihood = 0;  ///< Mean per fitted row.
};

/// Expectation-maximisation from k-means starts; the likeliest fit is kept.
MixtureResult fit_mixture(const Matrix<float>& points, std::size_t count,
                          const MixtureOptions& options);

struct MergingOptions {
  double ridge = 1e-3;  ///< As in MixtureOptions.
  /// The share of the total covariance that is added to the components'. It limits what a component
  /// can gain by fitting the blurred border between two very distant ones.
  double slack = 0;
  /// A merge makes labels cheaper to state, and this share of that gain counts: the more, the
  /// sooner two halves of a large domain are joined again.
  double entropy_weight = 0.3;
  Seed seed = kDefaultSeed;
};

/// One mixture for each of `counts`, from one fit that starts with more than twice the largest and
/// merges the components that lose the least likelihood by it. That finds likelier fits than ten
/// fresh starts, small components above all. `weights` says how many cells each row stands for.
std::vector<Mixture> fit_by_merging(const Matrix<float>& points, std::span<const float> weights,
                                    std::span<const std::size_t> counts,
                                    const MergingOptions& options);

struct Merge {
  std::size_t kept = 0;
  std::size_t dropped = 0;  ///< Above `kept`. The components after it move down by one.
  double cost = 0;
};

/// With the log-likelihood per row that it loses as its cost.
Merge merge_of(const Mixture& model, std::size_t kept, std::size_t dropped);

void apply_merge(Mixture& model, const Merge& merge);

/// The mixture with one component for each group of components.
Mixture join_components(const Mixture& model, std::span<const Index> groups);

/// The mixture with one component per label, each of which must occur.
Mixture mixture_of_labels(const Matrix<float>& points, std::span<const float> weights,
                          std::span<const Index> labels);

}  // namespace parcella
