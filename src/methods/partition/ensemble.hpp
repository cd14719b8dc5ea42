#pragma once

#include <vector>

#include "methods/factor_field.hpp"
#include "parcella/cluster/consensus.hpp"
#include "parcella/cluster/mixture.hpp"
#include "parcella/cluster/sketch.hpp"

namespace parcella {

/// Mixtures on the factors, smoothed in many ways. Each fit merges its components down a ladder of
/// counts, and is one member on each rung. Members are numbered rung by rung, coarsest first.
class Ensemble {
 public:
  /// Smooths the factors and keeps the sketch's rows. The field must outlive the ensemble.
  Ensemble(const FactorField& field, Sketch sketch, Journal& journal);

  /// Fits all members afresh, up to the first rung with at least `components`.
  void fit(std::size_t components, Seed seed, Journal& journal);

  const Sketch& sketch() const { return sketch_; }
  std::span<const std::size_t> ladder() const { return ladder_; }
  std::size_t fits() const { return fits_; }
  /// Each member's labels of the sketch.
  const Members& members() const { return labels_; }
  /// `label_shares` of one member, for groups of the sketch's rows.
  Matrix<float> shares(std::size_t member, std::span<const Index> groups) const;

  /// Nodes × groups: for every node of the field, the sum of the rows of `votes` that its labels
  /// pick. `votes` has a matrix for each member, which is empty if that member has no vote.
  Matrix<float> tally(std::span<const Matrix<float>> votes, std::size_t groups,
                      Journal& journal) const;

 private:
  const FactorField& field_;
  Sketch sketch_;
  std::vector<Matrix<float>> views_;
  std::size_t fits_;
  std::vector<std::size_t> ladder_;
  std::vector<Discriminant> models_;
  Members labels_;
};

/// `multiple` times the field's scale, in rounds of diffusion, or less on a small section.
int smoothing_rounds(const FactorField& field, double multiple);

/// The same for the scale itself, and at least one.
inline int embedding_rounds(const FactorField& field) {
  return std::max(smoothing_rounds(field, 1), 1);
}

}  // namespace parcella
