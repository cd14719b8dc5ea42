#pragma once

#include "methods/guide/space.hpp"
#include "methods/guide/tuning.hpp"
#include "parcella/core/product.hpp"

namespace parcella {

/// Marked nodes, each with its label.
struct Anchors {
  std::vector<Index> nodes;
  std::vector<Index> labels;
};

/// Of each label's nodes, at most `most`. They are spread out in space, so that a click far from a
/// large polygon is kept.
Anchors choose_anchors(const GuideSpace& space, std::vector<std::vector<Index>> nodes_by_label,
                       std::size_t most);

/// Anchors × labels.
Matrix<double> one_hot(std::span<const Index> labels, std::size_t count);

MarkKernel local_kernel(const GuideSpace& space);

/// Kernel ridge regression from anchors to any nodes.
class KernelRegression {
 public:
  struct Term {
    MarkKernel kernel;
    Matrix<double> coefficients;  ///< Anchors × outputs.
  };

  /// The space must outlive it.
  KernelRegression(const GuideSpace& space, std::vector<Index> anchors);

  /// The kernel among the anchors, with the ridge. Those in `muted` get so much that they have no
  /// say.
  Matrix<double> gram(const MarkKernel& kernel, std::span<const Index> muted = {}) const;
  /// Nodes × outputs: the sum of the terms.
  Matrix<float> predict(std::span<const Index> nodes, std::span<const Term> terms) const;

 private:
  /// Nodes × anchors, squared.
  struct Distances {
    Matrix<float> factors;
    Matrix<float> space;
    Matrix<float> consensus;

    void to_kernel(const MarkKernel& kernel, Matrix<float>& values) const;
  };
  /// The anchors' rows of one matrix.
  struct Rows {
    Rows(const Matrix<float>& all, std::span<const Index> anchors);
    Matrix<float> distances_from(std::span<const Index> nodes) const;

    const Matrix<float>& all;
    PackedMatrix packed;
    std::vector<float> squared_lengths;
  };

  Distances distances_from(std::span<const Index> nodes) const;

  const GuideSpace& space_;
  std::vector<Index> anchors_;
  Rows factors_;
  Rows consensus_;
  Matrix<float> places_;  ///< Axes × anchors.
  std::vector<Index> samples_;
};

}  // namespace parcella
