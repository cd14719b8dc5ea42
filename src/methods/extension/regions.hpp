#pragma once

#include <functional>

#include "parcella/core/random.hpp"

namespace parcella {

/// Cuts cells into somewhat more regions than there are `domains`: k-means on `smoothed`, with the
/// borders then sharpened by a discriminant on `stacked`. Regions are numbered by falling size, and
/// the cells of those under `least_size` get none.
std::vector<Index> cut_into_regions(const Matrix<float>& smoothed, const Matrix<float>& stacked,
                                    std::size_t domains, std::size_t least_size, Seed seed);

/// The mean profile of each region, with its sampling error.
struct RegionProfiles {
  Matrix<float> means;
  /// Half the difference between the means of alternate cells, which is distributed as the error.
  Matrix<float> errors;
  std::vector<double> cells;
};

/// `means_of(labels, count)` gives the mean profile of the cells with each label.
RegionProfiles profile_regions(
    std::span<const Index> regions,
    const std::function<Matrix<float>(std::span<const Index>, std::size_t)>& means_of);

}  // namespace parcella
