#pragma once

#include <span>
#include <vector>

#include "parcella/methods/reference.hpp"

namespace parcella {

/// A linear discriminant between the reference's domains, as one query's features show them.
class ReferenceDiscriminant {
 public:
  /// `exemplars` are at three scales, in the query's view; `cells` counts each domain's.
  ReferenceDiscriminant(const LabeledRows& exemplars, std::span<const double> cells);

  struct Fit {
    std::vector<float> shift;  ///< The sample's, per component.
    std::vector<Index> labels;
    std::vector<double> shares;
    double log_likelihood = 0;
  };

  /// Estimates the sample's batch shift and its shares of the domains together, on the rows listed
  /// in `known`, so that neither passes for the other.
  Fit fit(const Matrix<float>& stacked, std::span<const Index> known, bool allow_shift) const;
  /// The same on all rows.
  Fit fit(const Matrix<float>& stacked, bool allow_shift) const {
    return fit(stacked, first_indices(stacked.rows()), allow_shift);
  }

 private:
  Fit fit_from(const Matrix<float>& projected, std::span<const double> mean,
               std::vector<float> shift, bool allow_shift) const;
  std::vector<double> biases_for(const Fit& fit) const;
  std::vector<float> shift_given(std::span<const double> mean,
                                 std::span<const double> shares) const;

  Matrix<float> means_;   ///< Domains × columns.
  Matrix<float> slopes_;  ///< Columns × domains.
  Matrix<double> within_;
  std::vector<double> biases_;
  std::vector<double> shares_;
  std::vector<double> calibration_;
};

struct SelfTraining {
  int rounds = 15;           ///< The most refits.
  bool keeps_shares = true;  ///< Whether each label keeps its share of the cells.
};

/// Refits a discriminant to the sample's own labels a number of times, which adapts it to what the
/// reference cannot know, such as depth and contrast. Returns the probabilities, labels × cells.
Matrix<float> self_train(const Matrix<float>& stacked, std::span<const Index> start,
                         std::size_t count, const SelfTraining& options);

}  // namespace parcella
