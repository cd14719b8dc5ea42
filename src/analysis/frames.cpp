#include "parcella/analysis/frames.hpp"

#include <algorithm>
#include <cmath>

namespace parcella {
namespace {

/// The number of at most six decimals that gives the product, where there is one: a plain quotient
/// would turn 1000 into 999.9999999999999.
double undo_product(double product, double factor) {
  const double rounded = std::nearbyint(product / factor * 1e6) / 1e6;
  return rounded * factor == product ? rounded : product / factor;
}

std::vector<double> input_units(const Dataset& dataset) {
  std::vector<double> units(dataset.samples.levels.size());
  for (Index sample = 0; sample < std::ssize(units); ++sample)
    units[sample] = input_unit(dataset, sample);
  return units;
}

}  // namespace

void convert_to_micrometres(Dataset& dataset, std::map<std::string, double> units) {
  const auto has_unit = [&](const std::string& sample) {
    return units.contains(sample) && units[sample] > 0 && std::isfinite(units[sample]);
  };
  if (!std::all_of(dataset.samples.levels.begin(), dataset.samples.levels.end(), has_unit)) return;
  dataset.sample_units = std::move(units);
  dataset.um_per_unit = 1;
  const std::vector<double> factors = input_units(dataset);
  for (std::size_t cell = 0; cell < dataset.size(); ++cell) {
    for (double& coordinate : dataset.coordinates.row(cell))
      coordinate *= factors[dataset.samples.codes[cell]];
  }
}

double input_unit(const Dataset& dataset, Index sample) {
  const auto unit = dataset.sample_units.find(dataset.samples.levels[sample]);
  return unit == dataset.sample_units.end() ? 1 : unit->second;
}

Matrix<double> input_coordinates(const Dataset& dataset) {
  Matrix<double> coordinates = dataset.coordinates;
  if (dataset.sample_units.empty()) return coordinates;
  const std::vector<double> factors = input_units(dataset);
  for (std::size_t cell = 0; cell < dataset.size(); ++cell) {
    for (double& coordinate : coordinates.row(cell))
      coordinate = undo_product(coordinate, factors[dataset.samples.codes[cell]]);
  }
  return coordinates;
}

void set_pixel_positions(Dataset& dataset, const AffineMap& to_pixels) {
  Matrix<float> pixels(dataset.size(), 2);
  for (std::size_t cell = 0; cell < dataset.size(); ++cell) {
    const auto pixel = to_pixels(dataset.coordinates(cell, 0), dataset.coordinates(cell, 1));
    for (const int axis : {0, 1}) pixels(cell, axis) = static_cast<float>(pixel[axis]);
  }
  dataset.embeddings[kPixelPositions] = std::move(pixels);
}

AffineMap map_to_pixels(const Dataset& dataset, std::span<const Index> cells) {
  const auto found = dataset.embeddings.find(kPixelPositions);
  if (found == dataset.embeddings.end() || found->second.cols() != 2 || cells.empty()) return {};
  const double unit = input_unit(dataset, dataset.samples.codes[cells[0]]);
  // x, y, and the pixel's x and y.
  const auto variables = [&](Index cell) {
    return std::array<double, 4>{dataset.coordinates(cell, 0) / unit,
                                 dataset.coordinates(cell, 1) / unit, found->second(cell, 0),
                                 found->second(cell, 1)};
  };
  std::array<double, 4> mean{};
  for (const Index cell : cells) {
    const auto own = variables(cell);
    for (int j = 0; j < 4; ++j) mean[j] += own[j] / static_cast<double>(cells.size());
  }
  std::array<std::array<double, 4>, 2> scatter{};
  for (const Index cell : cells) {
    const auto own = variables(cell);
    for (const int i : {0, 1}) {
      for (int j = 0; j < 4; ++j) scatter[i][j] += (own[i] - mean[i]) * (own[j] - mean[j]);
    }
  }
  const auto& [with_x, with_y] = scatter;
  const double determinant = with_x[0] * with_y[1] - with_x[1] * with_y[0];
  if (!(determinant > 0) || !std::isfinite(mean[2] + mean[3])) return {};
  AffineMap map;
  for (const int axis : {0, 1}) {
    const double of_x = (with_x[2 + axis] * with_y[1] - with_y[2 + axis] * with_x[1]) / determinant;
    const double of_y = (with_y[2 + axis] * with_x[0] - with_x[2 + axis] * with_y[0]) / determinant;
    map.rows[axis] = {of_x, of_y, mean[2 + axis] - of_x * mean[0] - of_y * mean[1]};
  }
  return map;
}

}  // namespace parcella
