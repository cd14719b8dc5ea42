#include "parcella/features/pieces.hpp"

#include <cmath>
#include <numeric>

#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/core/table.hpp"
#include "parcella/graph/neighbors.hpp"

namespace parcella {
namespace {

constexpr std::size_t kLeastCells = 200;
/// Of the largest piece's cells.
constexpr double kLeastShare = 0.02;
/// The cosine between a piece's spatial covariance and that of the others.
constexpr double kLeastLikeness = 0.6;
constexpr std::size_t kMostCells = 10'000;

double dot(const Matrix<double>& a, const Matrix<double>& b) {
  return std::inner_product(a.flat().begin(), a.flat().end(), b.flat().begin(), 0.0);
}

/// The covariance of cells with their neighbours. It holds a piece's structures, and neither its
/// shift nor its noise.
Matrix<double> spatial_covariance(const Matrix<float>& values, const Graph& graph,
                                  const std::vector<Index>& cells) {
  const std::size_t width = values.cols();
  const std::size_t step = 1 + cells.size() / kMostCells;
  Matrix<float> own(cells.size() / step, width);
  Matrix<float> around(own.rows(), width);
  for (std::size_t i = 0; i < own.rows(); ++i) {
    const auto others = graph.neighbors(cells[i * step]);
    std::ranges::copy(values.row(cells[i * step]), own.row(i).begin());
    for (const Index other : others) {
      for (std::size_t j = 0; j < width; ++j) {
        around(i, j) += values(other, j) / static_cast<float>(others.size());
      }
    }
  }
  const std::vector<Index> one_group(own.rows());
  subtract_rows(own, one_group, group_means(own, one_group, 1));
  const Matrix<double> cross = cross_product(own, around);
  Matrix<double> shared(width, width);
  for (std::size_t i = 0; i < width; ++i) {
    for (std::size_t j = 0; j < width; ++j) {
      shared(i, j) = (cross(i, j) + cross(j, i)) / static_cast<double>(2 * own.rows());
    }
  }
  return shared;
}

}  // namespace

std::vector<Index> find_pieces(const Graph& graph) {
  auto pieces = connected_components(graph);
  number_by_size(pieces);
  const auto sizes = count_labels(pieces);
  const std::size_t least =
      std::max(kLeastCells, static_cast<std::size_t>(kLeastShare * static_cast<double>(sizes[0])));
  for (Index& piece : pieces) piece = sizes[piece] < least ? kUnassigned : piece;
  return pieces;
}

std::vector<Index> pieces_as_batches(const Matrix<float>& values, const Matrix<double>& positions,
                                     const Graph& graph, std::span<const Index> pieces) {
  const auto members = rows_by_code(pieces, count_labels(pieces).size());
  std::vector<Matrix<double>> structures(members.size());
  parallel_for(members.size(), [&](std::size_t piece) {
    structures[piece] = spatial_covariance(values, graph, members[piece]);
  });
  Matrix<double> all(values.cols(), values.cols());
  for (const auto& structure : structures) {
    std::ranges::transform(all.flat(), structure.flat(), all.data(), std::plus());
  }
  std::vector<Index> batches(pieces.size(), kUnassigned);
  std::vector<Index> anchors;
  Index count = 0;
  for (std::size_t piece = 0; piece < members.size(); ++piece) {
    const Matrix<double>& own = structures[piece];
    Matrix<double> others = all;
    std::ranges::transform(all.flat(), own.flat(), others.data(), std::minus());
    if (dot(own, others) <= kLeastLikeness * std::sqrt(dot(own, own) * dot(others, others)))
      continue;
    for (const Index cell : members[piece]) batches[cell] = count;
    for (std::size_t i = 0; i < kLeastCells; ++i) {
      anchors.push_back(members[piece][i * members[piece].size() / kLeastCells]);
    }
    ++count;
  }
  if (count < 2) return std::vector<Index>(pieces.size());

  // A connected part must not be split among batches, so its first cell speaks for it.
  const auto parts = connected_components(graph);
  std::vector<Index> firsts;
  for (std::size_t cell = 0; cell < parts.size(); ++cell) {
    if (parts[cell] == static_cast<Index>(firsts.size()))
      firsts.push_back(static_cast<Index>(cell));
  }
  const auto nearest =
      nearest_positions(take_rows(positions, firsts), take_rows(positions, anchors), 1).indices;
  for (std::size_t cell = 0; cell < parts.size(); ++cell) {
    if (batches[cell] < 0) batches[cell] = batches[anchors[nearest(parts[cell], 0)]];
  }
  return batches;
}

}  // namespace parcella
