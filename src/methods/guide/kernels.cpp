#include "methods/guide/kernels.hpp"

#include <cmath>

#include "parcella/core/parallel.hpp"
#include "parcella/core/vector_math.hpp"

namespace parcella {
namespace {

float squared_length(std::span<const float> row) {
  static constexpr std::array<float, 4 * kFactorColumns> kOrigin{};
  return squared_distance(row, kOrigin);
}

/// Farthest-point sampling.
std::vector<Index> spread_out(const GuideSpace& space, std::span<const Index> nodes,
                              std::size_t count) {
  std::vector<Index> chosen{nodes[nodes.size() / 2]};
  std::vector<float> gaps(nodes.size(), INFINITY);
  while (chosen.size() < count) {
    check_interrupt();
    const Index last = chosen.back();
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      float gap = space.samples[nodes[i]] == space.samples[last] ? 0 : kGuideTuning.between_samples;
      gap += squared_distance(space.places.row(nodes[i]), space.places.row(last));
      gaps[i] = nodes[i] == last ? -1 : std::min(gaps[i], gap);
    }
    chosen.push_back(nodes[std::ranges::max_element(gaps) - gaps.begin()]);
  }
  return chosen;
}

}  // namespace

Anchors choose_anchors(const GuideSpace& space, std::vector<std::vector<Index>> nodes_by_label,
                       std::size_t most) {
  Anchors anchors;
  for (Index label = 0; label < std::ssize(nodes_by_label); ++label) {
    auto& nodes = nodes_by_label[label];
    // In the field's order, which does not depend on the input's.
    std::ranges::sort(nodes);
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
    anchors.nodes.append_range(nodes.size() > most ? spread_out(space, nodes, most) : nodes);
    anchors.labels.resize(anchors.nodes.size(), label);
  }
  return anchors;
}

Matrix<double> one_hot(std::span<const Index> labels, std::size_t count) {
  Matrix<double> rows(labels.size(), count);
  for (std::size_t i = 0; i < labels.size(); ++i) rows(i, labels[i]) = 1;
  return rows;
}

MarkKernel local_kernel(const GuideSpace& space) {
  MarkKernel kernel = kGuideTuning.local;
  kernel.space *= space.local_zoom;
  return kernel;
}

KernelRegression::Rows::Rows(const Matrix<float>& all, std::span<const Index> anchors)
    : all(all), packed(take_rows(all, anchors).view().transposed()) {
  for (const Index node : anchors) squared_lengths.push_back(squared_length(all.row(node)));
}

Matrix<float> KernelRegression::Rows::distances_from(std::span<const Index> nodes) const {
  Matrix<float> distances(nodes.size(), squared_lengths.size());
  const Matrix<float> rows = take_rows(all, nodes);
  multiply_block(rows, packed, distances.view());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const float own = squared_length(rows.row(i));
    const auto row = distances.row(i);
    for (std::size_t j = 0; j < row.size(); ++j) row[j] = own + squared_lengths[j] - 2 * row[j];
  }
  return distances;
}

void KernelRegression::Distances::to_kernel(const MarkKernel& kernel, Matrix<float>& values) const {
  const auto [a, b, c] = kernel;
  const auto sums = values.flat();
  for (std::size_t i = 0; i < sums.size(); ++i) {
    sums[i] = a * factors.data()[i] + b * space.data()[i] + c * consensus.data()[i];
  }
  apply_laplacian_kernel(sums);
}

KernelRegression::KernelRegression(const GuideSpace& space, std::vector<Index> anchors)
    : space_(space),
      anchors_(std::move(anchors)),
      factors_(space.factors, anchors_),
      consensus_(space.consensus, anchors_),
      places_(take_rows(space.places, anchors_).view().transposed()),
      samples_(take(space.samples, anchors_)) {}

KernelRegression::Distances KernelRegression::distances_from(std::span<const Index> nodes) const {
  Matrix<float> apart(nodes.size(), anchors_.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const auto row = apart.row(i);
    // Not by a product, which would lose the distances of neighbours to rounding.
    for (std::size_t axis = 0; axis < places_.rows(); ++axis) {
      const float own = space_.places(nodes[i], axis);
      const auto others = places_.row(axis);
      for (std::size_t j = 0; j < row.size(); ++j) row[j] += (own - others[j]) * (own - others[j]);
    }
    // Added, since a constant in its place would not leave the kernel positive definite.
    const Index sample = space_.samples[nodes[i]];
    for (std::size_t j = 0; j < row.size(); ++j) {
      row[j] += samples_[j] == sample ? 0 : kGuideTuning.between_samples;
    }
  }
  return {factors_.distances_from(nodes), std::move(apart), consensus_.distances_from(nodes)};
}

Matrix<double> KernelRegression::gram(const MarkKernel& kernel,
                                      std::span<const Index> muted) const {
  constexpr double kMutingRidge = 100;
  Matrix<float> values(anchors_.size(), anchors_.size());
  distances_from(anchors_).to_kernel(kernel, values);
  Matrix<double> gram(values.view());
  for (std::size_t i = 0; i < gram.rows(); ++i) gram(i, i) = 1 + kGuideTuning.kernel_ridge;
  for (const Index i : muted) gram(i, i) += kMutingRidge;
  return gram;
}

Matrix<float> KernelRegression::predict(std::span<const Index> nodes,
                                        std::span<const Term> terms) const {
  std::vector<PackedMatrix> coefficients;
  for (const Term& term : terms) coefficients.emplace_back(Matrix<float>(term.coefficients.view()));
  Matrix<float> sums(nodes.size(), terms.front().coefficients.cols());
  parallel_blocks(nodes.size(), 96, [&](std::size_t begin, std::size_t end) {
    const Distances distances = distances_from(nodes.subspan(begin, end - begin));
    Matrix<float> values(end - begin, anchors_.size());
    for (std::size_t i = 0; i < terms.size(); ++i) {
      distances.to_kernel(terms[i].kernel, values);
      multiply_block(values, coefficients[i], sums.view().slice_rows(begin, end), Accumulate::yes);
    }
  });
  return sums;
}

}  // namespace parcella
