#include "graph/lattice.hpp"

#include <atomic>
#include <cmath>
#include <numeric>

#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

/// A slot's side in pitches: its diagonal is just shorter than one.
constexpr double kSlotSide = 0.7;
constexpr double kMostSlotsPerPoint = 16;

class Raster {
 public:
  Raster(const Matrix<double>& points, double side, double radius)
      : points_(points), scale_(1 / side), reach_(std::ceil(radius / side - 1e-9)) {
    double high[2] = {};
    for (std::size_t i = 0; i < points.rows(); ++i) {
      for (const int axis : {0, 1}) high[axis] = std::max(high[axis], points(i, axis));
    }
    // A margin spares the scan any test of bounds.
    width_ = static_cast<std::size_t>(high[0] * scale_) + 2 * reach_ + 1;
    height_ = static_cast<std::size_t>(high[1] * scale_) + 2 * reach_ + 1;
  }

  /// False if two points share a slot, or if the slots would be too many.
  bool fill() {
    if (static_cast<double>(width_ * height_) > kMostSlotsPerPoint * points_.rows()) return false;
    slots_ = large_array<Index>(width_ * height_, -1);
    std::atomic<bool> is_distinct = true;
    const auto place = [&](std::size_t i) {
      std::atomic_ref slot(slots_[corner_of(i) + reach_ * (width_ + 1)]);
      if (slot.exchange(static_cast<Index>(i), std::memory_order_relaxed) >= 0) is_distinct = false;
    };
    parallel_for(points_.rows(), place, kCellBlock);
    return is_distinct;
  }

  std::size_t window() const { return (2 * reach_ + 1) * (2 * reach_ + 1); }

  /// Writes the other points within `radius` to `found`, which has room for a window, and counts
  /// them.
  std::size_t find(Index point, double radius, Index* found) const {
    const Index* row = &slots_[corner_of(point)];
    std::size_t filled = 0;
    for (std::size_t y = 0; y <= 2 * reach_; ++y, row += width_) {
      for (std::size_t x = 0; x <= 2 * reach_; ++x) {
        found[filled] = row[x];
        filled += static_cast<std::size_t>(row[x] >= 0 && row[x] != point);
      }
    }
    std::size_t near = 0;
    for (std::size_t i = 0; i < filled; ++i) {
      const double dx = points_(found[i], 0) - points_(point, 0);
      const double dy = points_(found[i], 1) - points_(point, 1);
      found[near] = found[i];
      near += static_cast<std::size_t>(dx * dx + dy * dy <= radius * radius);
    }
    return near;
  }

 private:
  /// The first slot of the window around a point.
  std::size_t corner_of(std::size_t i) const {
    return static_cast<std::size_t>(points_(i, 1) * scale_) * width_ +
           static_cast<std::size_t>(points_(i, 0) * scale_);
  }

  const Matrix<double>& points_;
  double scale_;
  std::size_t reach_;
  std::size_t width_;
  std::size_t height_;
  std::vector<Index> slots_;
};

}  // namespace

std::optional<Graph> lattice_graph(const Matrix<double>& points, double pitch, double radius,
                                   std::size_t most) {
  if (points.cols() != 2 || pitch <= 0) return {};
  Raster raster(points, kSlotSide * pitch, radius);
  if (!raster.fill()) return {};

  Graph graph{large_array<std::size_t>(points.rows() + 1),
              large_array<Index>(most * points.rows())};
  std::atomic<bool> is_lattice = true;
  parallel_blocks(points.rows(), kCellBlock, [&](std::size_t begin, std::size_t end) {
    std::vector<Index> found(raster.window());
    Index* out = &graph.targets[most * begin];
    for (std::size_t i = begin; i < end && is_lattice; ++i) {
      const std::size_t count = raster.find(static_cast<Index>(i), radius, found.data());
      if (count > most) is_lattice = false;
      std::sort(found.begin(), found.begin() + count);
      graph.offsets[i + 1] = count;
      out = std::copy_n(found.begin(), std::min(count, most), out);
    }
  });
  if (!is_lattice) return {};
  std::partial_sum(graph.offsets.begin(), graph.offsets.end(), graph.offsets.begin());
  // Closes the gaps that points on a border left after each block.
  for (std::size_t begin = 0; begin < points.rows(); begin += kCellBlock) {
    const std::size_t start = graph.offsets[begin];
    const std::size_t count = graph.offsets[std::min(points.rows(), begin + kCellBlock)] - start;
    if (start < most * begin) {
      std::copy_n(graph.targets.begin() + most * begin, count, graph.targets.begin() + start);
    }
  }
  graph.targets.resize(graph.offsets.back());
  return graph;
}

}  // namespace parcella
