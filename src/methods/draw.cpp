#include "parcella/methods/draw.hpp"

#include <algorithm>

#include "parcella/graph/positions.hpp"

namespace parcella {
namespace {

constexpr std::size_t kValuesPerCell = 500;
constexpr std::size_t kSmallestPiece = 1000;
constexpr std::size_t kMostPieces = 16;

/// Sample by sample along a space-filling curve, so that even steps spread over the tissue.
std::vector<Index> order_of_cells(const Dataset& dataset,
                                  const std::vector<std::vector<Index>>& samples) {
  std::vector<Index> order;
  for (const auto& cells : samples) {
    const auto along = curve_order(take_rows(dataset.coordinates, cells));
    for (const Index at : along) order.push_back(cells[at]);
  }
  return order;
}

}  // namespace

std::size_t affordable_cells(const Dataset& dataset, std::size_t cells) {
  const std::size_t per_cell = dataset.values.data.size() / dataset.size();
  return std::max<std::size_t>(1, cells * kValuesPerCell / std::max(per_cell, kValuesPerCell));
}

std::vector<Index> draw_pieces(const Dataset& dataset, std::size_t quota) {
  auto drawn = first_indices(dataset.size());
  if (dataset.size() <= quota) return drawn;
  const auto samples = rows_by_level(dataset.samples);
  const auto order = order_of_cells(dataset, samples);
  const std::size_t pieces = std::clamp<std::size_t>(quota / kSmallestPiece, 1, kMostPieces);
  std::vector<bool> is_drawn(dataset.size());
  std::vector<std::pair<double, Index>> nearest;
  for (std::size_t piece = 0; piece < pieces; ++piece) {
    const Index center = order[(2 * piece + 1) * order.size() / (2 * pieces)];
    nearest.clear();
    for (const Index cell : samples[dataset.samples.codes[center]]) {
      if (is_drawn[cell]) continue;
      nearest.emplace_back(distance_between(dataset.coordinates, center, cell), cell);
    }
    const std::size_t size = std::min(quota / pieces, nearest.size());
    std::nth_element(nearest.begin(), nearest.begin() + size, nearest.end());
    for (std::size_t i = 0; i < size; ++i) is_drawn[nearest[i].second] = true;
  }
  std::erase_if(drawn, [&](Index cell) { return !is_drawn[cell]; });
  return drawn;
}

}  // namespace parcella
