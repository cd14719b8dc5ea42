#pragma once

#include <array>
#include <vector>

#include "parcella/graph/spatial.hpp"

namespace parcella {

/// Points along the borders between the labels of one sample, less than a cell apart.
struct Contacts {
  Matrix<double> points;
  /// What meets at each, the larger label first. Empty space is kUnassigned.
  std::vector<std::array<Index, 2>> labels;
};

/// Whether a sample is measured in voxels, rather than in its plane.
inline bool is_volume(const Matrix<double>& points, Layout layout) {
  return layout == Layout::volume && points.cols() == 3;
}

}  // namespace parcella
