#include "readers/patches.hpp"

#include "io/buffer.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

constexpr double kMostPatches = 1e8;
constexpr std::size_t kMostSamples = 1 << 20;
/// Of the way from the background to the tissue's usual signal.
constexpr double kThreshold = 0.08;

/// Combines each value with those within `radius` along both axes. The edge repeats outward.
template <class T, class Combine>
void sweep(Matrix<T>& grid, std::size_t radius, const Combine& combine) {
  const std::size_t width = grid.cols();
  parallel_blocks(grid.rows(), 16, [&](std::size_t begin, std::size_t end) {
    std::vector<T> line(width + 2 * radius);
    for (std::size_t row = begin; row < end; ++row) {
      T* values = grid.row(row).data();
      std::fill_n(line.begin(), radius, values[0]);
      std::fill_n(std::copy_n(values, width, line.begin() + radius), radius, values[width - 1]);
      std::copy_n(line.begin(), width, values);
      for (std::size_t step = 1; step <= 2 * radius; ++step) {
        std::transform(values, values + width, line.begin() + step, values, combine);
      }
    }
  });
  Matrix<T> window(2 * radius + 1, width);
  for (std::size_t row = 0; row < grid.rows() + 2 * radius; ++row) {
    const std::size_t source = std::min(std::max(row, radius) - radius, grid.rows() - 1);
    std::copy_n(grid.row(source).begin(), width, window.row(row % window.rows()).begin());
    if (row < 2 * radius) continue;
    T* values = grid.row(row - 2 * radius).data();
    std::copy_n(window.data(), width, values);
    for (std::size_t i = 1; i < window.rows(); ++i) {
      std::transform(values, values + width, window.row(i).begin(), values, combine);
    }
  }
}

std::vector<float> sample_of(const Matrix<float>& grid, float above) {
  std::vector<float> sample;
  const std::size_t step = grid.flat().size() / kMostSamples | 1;
  for (std::size_t i = 0; i < grid.flat().size(); i += step) {
    if (grid.data()[i] > above) sample.push_back(grid.data()[i]);
  }
  return sample;
}

}  // namespace

Matrix<float> make_signal_grid(double patch_rows, double patch_cols, std::size_t parts) {
  if (patch_rows * patch_cols > kMostPatches) {
    fail(
        "{:.0f} x {:.0f} patches are more than the limit of {:.0f}; check the unit and the extent, "
        "or "
        "raise `bin_size`",
        patch_cols, patch_rows, kMostPatches);
  }
  check_memory(patch_rows * patch_cols * static_cast<double>(parts * parts) * 5,
               "the grid of patches");
  return {static_cast<std::size_t>(patch_rows) * parts,
          static_cast<std::size_t>(patch_cols) * parts};
}

Matrix<float> tissue_shares(Matrix<float> signal, std::size_t parts) {
  Matrix<float> shares(signal.rows() / parts, signal.cols() / parts);
  const std::vector<float> unsmoothed = sample_of(signal, -std::numeric_limits<float>::max());
  sweep(signal, 1, std::plus<float>());
  const std::vector<float> positive = sample_of(signal, 0);
  if (positive.empty() || unsmoothed.empty()) return shares;
  // The darkest hundredth shows the camera's offset, but never half of the tissue's own signal.
  const double darkest = 9 * quantile(unsmoothed, 0.01);
  const double brightest = quantile(positive, 0.99);
  const std::vector<float> lit =
      sample_of(signal, static_cast<float>(darkest + 0.03 * (brightest - darkest)));
  const double usual = lit.empty() ? brightest : median(lit);
  const double background = std::min(darkest, usual / 2);
  const double threshold = background + kThreshold * (usual - background);

  Matrix<std::uint8_t> is_tissue(signal.rows(), signal.cols());
  std::transform(signal.data(), signal.data() + signal.flat().size(), is_tissue.data(),
                 [&](float value) { return value > threshold; });
  signal = {};
  // Closes gaps of up to two patches, and takes back the rim that smoothing added.
  sweep(is_tissue, parts, std::bit_or<std::uint8_t>());
  sweep(is_tissue, parts + 1, std::bit_and<std::uint8_t>());
  const auto share = 1.0F / static_cast<float>(parts * parts);
  for (std::size_t row = 0; row < is_tissue.rows(); ++row) {
    for (std::size_t col = 0; col < shares.cols(); ++col) {
      const auto inside = is_tissue.row(row).subspan(col * parts, parts);
      shares(row / parts, col) +=
          share * static_cast<float>(std::count(inside.begin(), inside.end(), 1));
    }
  }
  return shares;
}

void keep_tissue(Dataset& patches, const std::function<float(std::size_t)>& share, Input& input) {
  const double least = input.options.min_tissue;
  input.filter_cells(
      patches,
      [&](std::size_t patch) { return least == 0 || share(patch) > std::min(least, 0.999); },
      fmt::format("patches no more than {:.0f}% inside the tissue (see `min_tissue`)",
                  100 * least));
}

}  // namespace parcella
