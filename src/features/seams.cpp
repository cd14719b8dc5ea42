#include "parcella/features/seams.hpp"

#include <fmt/format.h>

#include <cctype>
#include <cmath>
#include <map>

#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/names.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/core/table.hpp"

namespace parcella {
namespace {

struct SeamTuning {
  double most_cut = 0.3;  ///< The share of edges that may join different tiles.
  double least_edges = 4;
  /// Seams count if their steps' variance is this many times that of the lines inside the tiles,
  /// and this many standard errors above it.
  double least_excess = 1.3;
  double least_errors = 5;
  /// The variance of the difference of neighbouring tiles' tissue, over that of a tile's quarters.
  /// It is 8 for a steady gradient and less for anything else.
  double tissue_spread = 8;
  double tissue_floor = 0.03;  ///< Few tiles underrate that, so this share of the cells' is added.
};
constexpr SeamTuning kSeamTuning;
constexpr Index kQuarters = 4;

/// Where two groups of cells meet.
struct Seam {
  Index from;
  Index to;
  double edges = 0;
  std::vector<double> step;  ///< The mean over the edges, of `to` less `from`.
};

/// 4 × tile + quarter.
std::vector<Index> quarters_of(const Matrix<double>& positions, std::span<const Index> tiles,
                               std::size_t count) {
  std::vector<Index> quarters(tiles.size(), kUnassigned);
  for (const auto& cells : rows_by_code(tiles, count)) {
    double center[2] = {};
    for (const Index cell : cells) {
      for (const int axis : {0, 1}) {
        center[axis] += positions(cell, axis) / static_cast<double>(cells.size());
      }
    }
    for (const Index cell : cells) {
      quarters[cell] = kQuarters * tiles[cell] + (positions(cell, 0) > center[0] ? 2 : 0) +
                       (positions(cell, 1) > center[1] ? 1 : 0);
    }
  }
  return quarters;
}

/// The seams between the groups, for the pairs that `counts` accepts.
template <class Counts>
std::vector<Seam> measure_seams(const Matrix<float>& values, const Graph& graph,
                                std::span<const Index> groups, const Counts& counts) {
  std::map<std::pair<Index, Index>, Seam> by_pair;
  for (std::size_t cell = 0; cell < graph.size(); ++cell) {
    for (const Index other : graph.neighbors(cell)) {
      const Index from = groups[cell];
      const Index to = groups[other];
      if (from < 0 || from >= to || !counts(from, to)) continue;
      Seam& seam = by_pair.try_emplace({from, to}, Seam{from, to}).first->second;
      seam.step.resize(values.cols());
      ++seam.edges;
      for (std::size_t j = 0; j < values.cols(); ++j)
        seam.step[j] += values(other, j) - values(cell, j);
    }
  }
  std::vector<Seam> seams;
  for (auto& [pair, seam] : by_pair) {
    if (seam.edges < kSeamTuning.least_edges) continue;
    for (double& step : seam.step) step /= seam.edges;
    seams.push_back(std::move(seam));
  }
  return seams;
}

/// Per column, the variance of a step times its edges.
std::vector<double> step_variances(const std::vector<Seam>& seams) {
  std::vector<double> variances(seams.front().step.size());
  for (const Seam& seam : seams) {
    for (std::size_t j = 0; j < variances.size(); ++j) {
      variances[j] += seam.edges * seam.step[j] * seam.step[j] / static_cast<double>(seams.size());
    }
  }
  return variances;
}

/// Axes along which neither neighbours' differences nor tiles' tissue are correlated. The first
/// have unit variance, and the second the eigenvalues.
struct Axes {
  EigenPairs pairs;
  Matrix<double> back;  ///< Right-multiplies coordinates along the axes into features.
};

Axes find_axes(const Matrix<float>& values, const Graph& graph, std::span<const Index> tiles,
               std::span<const Index> quarters, std::size_t count) {
  std::vector<Index> cells;
  std::vector<Index> partners;
  for (std::size_t cell = 0; cell < graph.size(); cell += 1 + graph.size() / 20'000) {
    const auto others = graph.neighbors(cell);
    if (others.empty() || tiles[cell] < 0) continue;
    const Index other = others[cell % others.size()];
    if (tiles[other] != tiles[cell]) continue;
    cells.push_back(static_cast<Index>(cell));
    partners.push_back(other);
  }
  Matrix<float> differences = take_rows(values, cells);
  subtract_rows(differences, partners, values);
  Matrix<double> noise = covariance(differences);
  add_ridge(noise, 1e-3);

  const Matrix<float> means = group_means(values, tiles, count);
  const auto tile_of_cell = take(std::vector(tiles.begin(), tiles.end()), cells);
  Matrix<float> own = take_rows(values, cells);
  subtract_rows(own, tile_of_cell, means);
  Matrix<float> parts = take_rows(group_means(values, quarters, kQuarters * count),
                                  take(std::vector(quarters.begin(), quarters.end()), cells));
  subtract_rows(parts, tile_of_cell, means);
  Matrix<double> tissue = covariance(parts);
  const Matrix<double> floor = covariance(own);
  for (std::size_t at = 0; at < tissue.flat().size(); ++at) {
    tissue.data()[at] =
        kSeamTuning.tissue_spread * tissue.data()[at] + kSeamTuning.tissue_floor * floor.data()[at];
  }
  Axes axes{generalized_eigen(tissue, noise)};
  axes.back = product(axes.pairs.vectors.view().transposed(), noise);
  return axes;
}

struct Observation {
  Index from;
  Index to;
  double step;
  double variance;
};

/// The tiles' offsets that explain the steps best, under a normal prior whose variance is what the
/// steps have beyond their errors. Without it, errors would add up across a slide.
std::vector<double> fit_offsets(const std::vector<Observation>& steps, std::size_t count) {
  constexpr int kSweeps = 100;
  const auto seams = static_cast<double>(steps.size());
  double squares = 0;
  double precision = 0;
  for (const Observation& seen : steps) {
    squares += seen.step * seen.step / seen.variance;
    precision += 1 / seen.variance;
  }
  const double prior = (squares - seams - std::sqrt(2 * seams)) / (2 * precision);
  std::vector<double> offsets(count);
  if (prior <= 0) return offsets;
  std::vector<std::vector<Observation>> around(count);
  for (const Observation& seen : steps) {
    around[seen.to].push_back(seen);
    around[seen.from].push_back({seen.to, seen.from, -seen.step, seen.variance});
  }
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (std::size_t tile = 0; tile < count; ++tile) {
      double sum = 0;
      double weight = 1 / prior;
      for (const Observation& seen : around[tile]) {
        sum += (offsets[seen.from] + seen.step) / seen.variance;
        weight += 1 / seen.variance;
      }
      offsets[tile] = sum / weight;
    }
  }
  return offsets;
}

/// Words end at anything but a letter, and before a capital that follows a small letter.
bool has_word(std::string_view name, std::initializer_list<std::string_view> words) {
  std::string spaced = " ";
  for (std::size_t i = 0; i < name.size(); ++i) {
    const auto letter = static_cast<unsigned char>(name[i]);
    if (i > 0 && std::isupper(letter) != 0 && name[i - 1] >= 'a' && name[i - 1] <= 'z')
      spaced += ' ';
    spaced += std::isalpha(letter) != 0 ? name[i] : ' ';
  }
  spaced = lower_case(spaced) + ' ';
  return std::ranges::any_of(words, [&](std::string_view word) {
    return spaced.find(fmt::format(" {} ", word)) != std::string::npos;
  });
}

}  // namespace

bool names_tiles(std::string_view column) {
  return has_word(column, {"fov", "fovs", "fovid", "field of view", "tile", "tiles", "tileid"});
}

bool names_technique(std::string_view column) {
  return names_tiles(column) || has_word(column, {"batch", "slide", "run", "lane", "plate"});
}

bool lie_like_tiles(const Graph& graph, std::span<const Index> groups) {
  double cut = 0;
  for (std::size_t cell = 0; cell < graph.size(); ++cell) {
    for (const Index other : graph.neighbors(cell)) cut += groups[cell] != groups[other] ? 1 : 0;
  }
  return cut > 0 && cut < kSeamTuning.most_cut * static_cast<double>(graph.targets.size());
}

Matrix<float> seam_steps(const Matrix<float>& values, const Matrix<double>& positions,
                         const Graph& graph, std::span<const Index> tiles) {
  const auto sizes = count_labels(tiles);
  const std::size_t count = sizes.size();
  const std::size_t width = values.cols();
  const auto quarters = quarters_of(positions, tiles, count);
  const Axes axes = find_axes(values, graph, tiles, quarters, count);
  const Matrix<float> turned = multiply(values, Matrix<float>(axes.pairs.vectors.view()));
  const auto seams = measure_seams(turned, graph, tiles, [](Index, Index) { return true; });
  const auto shams = measure_seams(turned, graph, quarters,
                                   [](Index a, Index b) { return a / kQuarters == b / kQuarters; });
  if (seams.empty() || shams.empty()) return {};

  auto noise = step_variances(shams);
  const double pooled = std::max(median({noise.begin(), noise.end()}), 1e-6);
  const auto seen = step_variances(seams);
  double excess = 0;
  for (std::size_t j = 0; j < width; ++j) {
    noise[j] = std::max(noise[j], pooled);
    excess += seen[j] / noise[j] / static_cast<double>(width);
  }
  const double error = std::sqrt(2 / static_cast<double>(seams.size() * width));
  if (excess < std::max(kSeamTuning.least_excess, 1 + kSeamTuning.least_errors * error)) return {};

  // Along axes in which tissue hardly varies, the tiles' means tell a step better than the seam.
  const Matrix<float> means = group_means(turned, tiles, count);
  Matrix<double> offsets(count, width);
  parallel_for(width, [&](std::size_t j) {
    std::vector<Observation> steps;
    for (const Seam& seam : seams) {
      const double at_seam = seam.edges / noise[j];
      const double of_means =
          1 / (axes.pairs.values[j] + 1.0 / sizes[seam.from] + 1.0 / sizes[seam.to]);
      const double sum =
          at_seam * seam.step[j] + of_means * (means(seam.to, j) - means(seam.from, j));
      steps.push_back({seam.from, seam.to, sum / (at_seam + of_means), 1 / (at_seam + of_means)});
    }
    const auto fitted = fit_offsets(steps, count);
    for (std::size_t tile = 0; tile < count; ++tile) offsets(tile, j) = fitted[tile];
  });
  return Matrix<float>(product(offsets, axes.back).view());
}

}  // namespace parcella
