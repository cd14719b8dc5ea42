#pragma once

// A dataset's coordinates, its inputs' own, and those of the images.

#include <array>
#include <map>
#include <span>
#include <string>

#include "parcella/core/dataset.hpp"

namespace parcella {

/// Converts the coordinates to µm, and keeps the `units` (µm per unit, by sample) for the way back.
/// Does nothing unless every sample has one.
void convert_to_micrometres(Dataset& dataset, std::map<std::string, double> units);

/// The length of the unit that the sample's input has, in the dataset's coordinates.
double input_unit(const Dataset& dataset, Index sample);

/// The coordinates as each sample's input has them.
Matrix<double> input_coordinates(const Dataset& dataset);

/// The embedding that holds the cells' x and y in the image's pixels, where the coordinates are
/// something else. NaN for a sample whose image is unknown.
inline const std::string kPixelPositions = "spatial_pixels";

struct AffineMap {
  /// For x and for y: the factors of x and y, and the shift.
  std::array<std::array<double, 3>, 2> rows = {{{1, 0, 0}, {0, 1, 0}}};

  static AffineMap scaling(double factor) { return {{{{factor, 0, 0}, {0, factor, 0}}}}; }
  std::array<double, 2> operator()(double x, double y) const {
    return {rows[0][0] * x + rows[0][1] * y + rows[0][2],
            rows[1][0] * x + rows[1][1] * y + rows[1][2]};
  }
};

void set_pixel_positions(Dataset& dataset, const AffineMap& to_pixels);

/// From the input's coordinates of one sample's cells to their pixel positions, by least squares.
/// The identity if they have none.
AffineMap map_to_pixels(const Dataset& dataset, std::span<const Index> cells);

}  // namespace parcella
