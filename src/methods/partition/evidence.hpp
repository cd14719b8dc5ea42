#pragma once

#include <vector>

#include "methods/partition/ensemble.hpp"

namespace parcella {

/// What speaks for one domain, whatever its size.
struct DomainEvidence {
  /// 1 − the share of its edges that leave it, over that share by chance.
  double coherence = 1;
  /// Its Jaccard index with the likest cluster of a fit, averaged over the fits (Hennig 2007).
  double stability = 1;
  /// The distance to the nearest other domain in the smoothed factors, in standard deviations, less
  /// what so many factors show by chance on so few independent patches.
  double separation = 0;
  /// The same in the cells' own, unsmoothed factors.
  double contrast = 0;
  /// The contrast with the likest mix of two domains that it borders. A rim has none.
  double contrast_with_mix = 0;
};

/// The sketch in atoms: small groups of cells that the ensemble treats alike. Domains are unions of
/// atoms, and are judged from sums over atoms. A `groups` argument gives each atom's domain.
class Atoms {
 public:
  /// `embedding` has a row for each row of the ensemble's sketch.
  Atoms(const FactorField& field, const Ensemble& ensemble, const Matrix<float>& embedding,
        std::size_t count, Seed seed);

  std::size_t size() const { return weights_.size(); }
  /// The atom of each row of the sketch.
  const std::vector<Index>& of_rows() const { return of_rows_; }
  /// The nodes that each atom stands for.
  const std::vector<double>& weights() const { return weights_; }
  const Matrix<double>& association() const { return association_; }

  double weight(std::span<const Index> atoms) const;
  double coherence(std::span<const Index> atoms) const;
  double stability(std::span<const Index> atoms) const;
  DomainEvidence evidence(std::span<const Index> groups, Index group) const;
  std::vector<DomainEvidence> evidence_of_each(std::span<const Index> groups) const;
  /// Modularity × coherence on the spatial graph × the mean silhouette in the embedding, from 0
  /// to 1.
  double score(std::span<const Index> groups) const;
  /// The domains' unsmoothed factors.
  Mixture profile(std::span<const Index> groups) const;

 private:
  Matrix<double> edges_between(std::span<const Index> groups) const;
  double separation(std::span<const Index> groups, Index group) const;
  double silhouette(std::span<const Index> groups) const;

  std::vector<Index> of_rows_;
  std::vector<double> weights_;
  std::size_t fits_;
  double factors_;
  double patches_;                     ///< How many independent values the smoothed field holds.
  std::vector<Matrix<float>> shares_;  ///< Per member, its labels × atoms.
  std::vector<std::vector<double>> label_sizes_;  ///< Per member.
  Matrix<double> association_;
  Matrix<double> edges_;  ///< Atoms × atoms: symmetric, and sums to 1.
  Mixture own_;           ///< A component per atom.
  Mixture embedded_;
  Sketch probes_;  ///< The rows that the silhouette is taken over.
  Matrix<float> probe_embedding_;
};

}  // namespace parcella
