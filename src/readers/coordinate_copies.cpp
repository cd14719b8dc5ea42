#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <utility>

#include "parcella/core/parallel.hpp"
#include "parcella/readers/non_markers.hpp"

namespace parcella {
namespace {

/// A feature is regressed on the coordinates in some groups of cells, and is a copy if the fit is
/// close in enough of them.
struct CopyTest {
  std::size_t groups;
  std::size_t cells;  ///< Of a group, at most.
  double least_r_squared;
  double least_share;  ///< Of the groups.
};

/// Whole samples. This leaves room for a pixel or two of noise, as in a centre of intensity. The
/// steepest gradients of real markers stay far below it.
constexpr CopyTest kAcrossSamples = {9, 512, 0.99, 0.51};
/// Neighbourhoods, for a position within a tile or field of view. Only rounding may disturb the
/// fit, and a neighbourhood that crosses a tile's border fails it.
constexpr CopyTest kWithinTiles = {12, 16, 0.998, 0.25};
/// Fewer cells could lie on a plane by chance.
constexpr std::size_t kFewestCells = 16;

using Cells = std::vector<Index>;
using Vector = std::vector<double>;

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// An orthonormal basis of the constant, which comes first, and the axes along which cells differ.
std::vector<Vector> linear_basis(const Matrix<double>& coordinates, const Cells& cells) {
  std::vector<Vector> basis{Vector(cells.size(), 1 / std::sqrt(cells.size()))};
  for (std::size_t axis = 0; axis < coordinates.cols(); ++axis) {
    Vector next;
    for (const Index cell : cells)
      next.push_back(coordinates(cell, axis) - coordinates(cells[0], axis));
    const double before = dot(next, next);
    for (const Vector& known : basis) {
      const double overlap = dot(next, known);
      for (std::size_t i = 0; i < next.size(); ++i) next[i] -= overlap * known[i];
    }
    const double after = dot(next, next);
    if (!(after > 1e-12 * before)) continue;
    for (double& value : next) value /= std::sqrt(after);
    basis.push_back(std::move(next));
  }
  return basis;
}

/// Per feature, whether a linear function of the position explains that share of its variance.
std::vector<bool> fit_positions(const Dataset& dataset, const Cells& cells, double least) {
  const auto basis = linear_basis(dataset.coordinates, cells);
  const std::size_t features = dataset.values.cols;
  Matrix<double> projections(features, basis.size());
  Vector squares(features);
  Vector previous(features);
  std::vector<std::size_t> changes(features);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    dataset.values.for_each_nonzero(cells[i], [&](Index feature, double value) {
      if (!std::isfinite(value)) return;
      squares[feature] += value * value;
      changes[feature] += std::exchange(previous[feature], value) != value ? 1 : 0;
      for (std::size_t k = 0; k < basis.size(); ++k) projections(feature, k) += value * basis[k][i];
    });
  }
  std::vector<bool> fits(features);
  for (std::size_t feature = 0; feature < features; ++feature) {
    const auto row = projections.row(feature);
    const double explained = std::inner_product(row.begin() + 1, row.end(), row.begin() + 1, 0.0);
    const double variance = squares[feature] - row[0] * row[0];
    // A step between two rows of a grid, or one far cell, would fit as well.
    fits[feature] = changes[feature] > 3 && variance > 1e-12 * squares[feature] &&
                    explained >= least * variance;
  }
  return fits;
}

/// At most `count` of them, at even steps.
template <class T>
std::vector<T> spread(const std::vector<T>& all, std::size_t count) {
  std::vector<T> some;
  count = std::min(count, all.size());
  for (std::size_t i = 0; i < count; ++i)
    some.push_back(all[(2 * i + 1) * all.size() / (2 * count)]);
  return some;
}

Cells nearest_cells(const Matrix<double>& coordinates, const Cells& sample, Index centre) {
  std::priority_queue<std::pair<double, Index>> nearest;
  for (const Index cell : sample) {
    const double dx = coordinates(cell, 0) - coordinates(centre, 0);
    const double dy = coordinates(cell, 1) - coordinates(centre, 1);
    const double distance = dx * dx + dy * dy;
    if (nearest.size() == kWithinTiles.cells && !(distance < nearest.top().first)) continue;
    if (std::isfinite(distance)) nearest.emplace(distance, cell);
    if (nearest.size() > kWithinTiles.cells) nearest.pop();
  }
  Cells cells;
  for (; !nearest.empty(); nearest.pop()) cells.push_back(nearest.top().second);
  return cells;
}

void run_test(const CopyTest& test, const Dataset& dataset, const std::vector<Cells>& groups,
              std::vector<bool>& is_copy) {
  std::vector<double> votes(is_copy.size());
  for (const Cells& cells : groups) {
    if (cells.size() < kFewestCells) continue;
    const std::vector<bool> fits = fit_positions(dataset, cells, test.least_r_squared);
    for (std::size_t j = 0; j < fits.size(); ++j) votes[j] += fits[j] ? 1 : 0;
  }
  for (std::size_t j = 0; j < votes.size(); ++j) {
    if (votes[j] >= test.least_share * static_cast<double>(groups.size())) is_copy[j] = true;
  }
}

}  // namespace

std::vector<Index> find_coordinate_copies(const Dataset& dataset) {
  if (dataset.coordinates.cols() < 2 || dataset.values.rows != dataset.size()) return {};
  std::vector<Cells> samples = dataset.samples.size() == dataset.size()
                                   ? rows_by_level(dataset.samples)
                                   : std::vector<Cells>(1, first_indices(dataset.size()));
  std::erase_if(samples, [](const Cells& cells) { return cells.size() < kFewestCells; });
  if (samples.empty()) return {};

  std::vector<Cells> wholes;
  for (const Index sample : spread(first_indices(samples.size()), kAcrossSamples.groups))
    wholes.push_back(spread(samples[sample], kAcrossSamples.cells));
  std::vector<Cells> neighbourhoods(kWithinTiles.groups);
  parallel_for(neighbourhoods.size(), [&](std::size_t i) {
    const Cells& sample = samples[i * samples.size() / neighbourhoods.size()];
    const Index centre = sample[(2 * i + 1) * sample.size() / (2 * neighbourhoods.size())];
    neighbourhoods[i] = nearest_cells(dataset.coordinates, sample, centre);
  });

  std::vector<bool> is_copy(dataset.values.cols);
  run_test(kAcrossSamples, dataset, wholes, is_copy);
  run_test(kWithinTiles, dataset, neighbourhoods, is_copy);
  std::vector<Index> copies = first_indices(is_copy.size());
  std::erase_if(copies, [&](Index feature) { return !is_copy[feature]; });
  return copies;
}

}  // namespace parcella
