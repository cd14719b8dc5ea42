#include <cmath>
#include <numeric>

#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/core/table.hpp"
#include "parcella/features/intensities.hpp"
#include "parcella/features/seams.hpp"

namespace parcella {
namespace {

/// Lengths are in cell spacings.
struct GridTuning {
  std::size_t least_cells = 600;
  double line_step = 0.25;
  double stretch = 10;  ///< A line is judged in stretches of this length.
  float least_edges = 6;
  double contrast = 2.2;  ///< A seam's median stretch, over the median line's.
  double narrowest_tile = 8;
  std::size_t least_tiles = 6;  ///< Fewer rectangles may as well be domains.
  /// The spatial variance within tiles, as a share of the variance among them.
  double least_structure = 0.2;
};
constexpr GridTuning kGridTuning;

/// Along axes in which the differences of neighbours are uncorrelated and equally large.
Matrix<float> whitened(const Matrix<float>& values, const Graph& graph) {
  std::vector<Index> cells;
  std::vector<Index> partners;
  for (std::size_t cell = 0; cell < graph.size(); cell += 1 + graph.size() / 2000) {
    if (graph.degree(cell) == 0) continue;
    cells.push_back(static_cast<Index>(cell));
    partners.push_back(graph.neighbors(cell).front());
  }
  Matrix<float> differences = take_rows(values, cells);
  subtract_rows(differences, partners, values);
  Matrix<double> noise = covariance(differences);
  add_ridge(noise, 0.01);
  const Matrix<double> root = cholesky(noise);
  return multiply(values, Matrix<float>(solve(noise, root).view()));
}

struct Ruler {
  double low = 0;
  double step = 0;
  std::vector<Index> places;  ///< Per cell.
  std::size_t size = 0;
};

Ruler lay_ruler(const Matrix<double>& positions, std::size_t axis, double step) {
  Ruler ruler{positions(0, axis), step, std::vector<Index>(positions.rows())};
  for (std::size_t i = 0; i < positions.rows(); ++i) {
    ruler.low = std::min(ruler.low, positions(i, axis));
  }
  for (std::size_t i = 0; i < positions.rows(); ++i) {
    ruler.places[i] = static_cast<Index>((positions(i, axis) - ruler.low) / step);
    ruler.size = std::max<std::size_t>(ruler.size, ruler.places[i] + 1);
  }
  return ruler;
}

/// Per line across the ruler, the squared mean step of the edges that cross it, in its median
/// stretch. Tissue has borders too, but they do not run straight through a slide.
std::vector<float> line_scores(const Matrix<float>& values, const Graph& graph, const Ruler& across,
                               const Ruler& along) {
  const std::size_t width = values.cols();
  std::vector<std::vector<float>> stretches(across.size);
  Matrix<float> changes(across.size, width + 1);
  for (const auto& cells : rows_by_code(along.places, along.size)) {
    // An edge enters the running sum after its first cell, and leaves it after its second.
    std::ranges::fill(changes.flat(), 0.0F);
    for (const Index cell : cells) {
      for (const Index other : graph.neighbors(cell)) {
        if (across.places[other] <= across.places[cell]) continue;
        float* enter = changes.row(across.places[cell]).data();
        float* leave = changes.row(across.places[other]).data();
        for (std::size_t j = 0; j < width; ++j) {
          const float difference = values(other, j) - values(cell, j);
          enter[j] += difference;
          leave[j] -= difference;
        }
        ++enter[width];
        --leave[width];
      }
    }
    std::vector<float> sum(width + 1);
    for (std::size_t line = 0; line < across.size; ++line) {
      std::ranges::transform(sum, changes.row(line), sum.begin(), std::plus());
      if (sum[width] < kGridTuning.least_edges) continue;
      stretches[line].push_back(std::inner_product(sum.begin(), sum.end() - 1, sum.begin(), 0.0F) /
                                sum[width]);
    }
  }
  std::vector<float> scores(across.size);
  for (std::size_t line = 0; line < scores.size(); ++line) {
    if (stretches[line].size() > 1) scores[line] = static_cast<float>(median(stretches[line]));
  }
  return scores;
}

/// The lines that stand out, ascending. Line i lies after the cells at place i.
std::vector<Index> find_seams(std::vector<float> scores) {
  auto judged = scores;
  std::erase(judged, 0.0F);
  if (judged.empty()) return {};
  const double least = kGridTuning.contrast * median(std::move(judged));
  const auto reach = static_cast<Index>(kGridTuning.narrowest_tile / kGridTuning.line_step);
  const auto size = static_cast<Index>(scores.size());
  std::vector<Index> seams;
  // A line near the piece's end would cut off its rim, which differs for other reasons.
  for (Index line = reach / 2; line + reach / 2 < size; ++line) {
    if (scores[line] < least) continue;
    const auto best = std::max_element(scores.begin() + std::max(reach / 2, line - reach),
                                       scores.begin() + std::min(size - reach / 2, line + reach));
    if (best - scores.begin() == line) seams.push_back(line);
  }
  return seams;
}

bool has_structure_within(Matrix<float> values, const Graph& graph, std::span<const Index> tiles) {
  standardize(values);
  const Matrix<float> means = group_means(values, tiles, count_labels(tiles).size());
  subtract_rows(values, tiles, means);
  const auto dot = [](std::span<const float> a, std::span<const float> b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  double among = 0;
  double within = 0;
  for (std::size_t cell = 0; cell < graph.size(); ++cell) {
    if (graph.degree(cell) == 0) continue;
    among += dot(means.row(tiles[cell]), means.row(tiles[cell]));
    within += dot(values.row(cell), values.row(graph.neighbors(cell).front()));
  }
  return within > kGridTuning.least_structure * among;
}

}  // namespace

std::vector<Index> find_tile_grid(const Matrix<float>& values, const Matrix<double>& positions,
                                  const Graph& graph, double spacing) {
  if (values.rows() < kGridTuning.least_cells) return {};
  const Matrix<float> white = whitened(values, graph);
  std::vector<Index> tiles(values.rows());
  std::size_t count = 1;
  for (const std::size_t axis : {0, 1}) {
    const Ruler across = lay_ruler(positions, axis, kGridTuning.line_step * spacing);
    const Ruler along = lay_ruler(positions, 1 - axis, kGridTuning.stretch * spacing);
    // A thread of tissue through a vast box has no tiles to speak of.
    if (across.size * along.size > 20 * values.rows()) return {};
    const auto seams = find_seams(line_scores(white, graph, across, along));
    if (seams.empty()) return {};
    for (std::size_t i = 0; i < tiles.size(); ++i) {
      const auto before = std::ranges::lower_bound(seams, across.places[i]) - seams.begin();
      tiles[i] += static_cast<Index>(count * before);
    }
    count *= seams.size() + 1;
  }
  if (count < kGridTuning.least_tiles || !has_structure_within(values, graph, tiles)) return {};
  return tiles;
}

}  // namespace parcella
