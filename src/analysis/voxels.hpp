#pragma once

#include <array>
#include <vector>

#include "analysis/contacts.hpp"

namespace parcella {

using Point3 = std::array<double, 3>;

/// The shape of a box of values, the first axis varying fastest.
struct Box {
  std::array<std::size_t, 3> sides{};

  std::size_t size() const { return sides[0] * sides[1] * sides[2]; }
  std::size_t stride(std::size_t axis) const {
    return (axis > 0 ? sides[0] : 1) * (axis > 1 ? sides[1] : 1);
  }
  Point3 place_of(std::size_t at) const {
    const std::size_t row = at / sides[0];
    const std::size_t level = row / sides[1];
    return {static_cast<double>(at % sides[0]), static_cast<double>(row % sides[1]),
            static_cast<double>(level)};
  }
};

/// The space that a sample's cells fill. A voxel within the tissue belongs to its nearest cell, and
/// the tissue ends half a cell beyond its last cells. At least three layers of empty voxels
/// surround it.
class Voxels {
 public:
  /// Cells that lie in a few planes are taken as sections, and with `sections` any are. A section
  /// reaches halfway to the next, however far that is.
  explicit Voxels(const Matrix<double>& points, bool sections = false);

  const Box& box() const { return box_; }
  /// Per voxel, a row of the points, or -1 outside the tissue.
  const std::vector<Index>& cells() const { return cells_; }
  /// A place in the box, where voxels have their centres at whole numbers, in the points' space.
  Point3 position(const Point3& place) const;
  double volume(std::size_t voxel) const;

  /// The space that each of the `count` cells has.
  std::vector<double> cell_volumes(std::size_t count) const;
  /// The faces between voxels whose cells differ in their `labels`.
  Contacts contacts(std::span<const Index> labels) const;

 private:
  void lay_grid(const Matrix<double>& points);
  void fill(const Matrix<double>& points);

  std::vector<double> planes_;  ///< The sections' z. In the grid they lie `spacing_` apart.
  double spacing_ = 0;
  double step_ = 0;
  Point3 origin_{};
  Box box_;
  std::vector<Index> cells_;
};

}  // namespace parcella
