#include "methods/extension/comparable.hpp"

#include <cmath>

#include "methods/extension/scales.hpp"
#include "methods/extension/tuning.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/genes.hpp"
#include "parcella/graph/pooling.hpp"

namespace parcella {
namespace {

constexpr std::size_t kMostDrawn = 4000;

Values summed_counts(const Values& values, std::span<const Index> cells,
                     const std::vector<std::vector<Index>>& members) {
  std::vector<std::int64_t> offsets{0};
  std::vector<Index> columns;
  std::vector<float> data;
  std::vector<float> sums(values.cols);
  for (const auto& pool : members) {
    for (const Index member : pool) {
      values.for_each_nonzero(cells[member], [&](Index column, float count) {
        if (sums[column] == 0) columns.push_back(column);
        sums[column] += count;
      });
    }
    while (data.size() < columns.size())
      data.push_back(std::exchange(sums[columns[data.size()]], 0));
    offsets.push_back(static_cast<std::int64_t>(data.size()));
  }
  return Values::sparse(values.cols, std::move(offsets), std::move(columns), std::move(data));
}

/// The regression, per marker, of a sample's domain medians on the reference's. Medians hold where
/// a novel domain hides among the cells of a known one.
struct ContrastFit {
  std::vector<float> slopes;
  double unexplained = 0;  ///< As a share of the variance between the sample's domains.
};

ContrastFit fit_contrasts(const Matrix<float>& rows, std::span<const Index> labels,
                          const Matrix<float>& expected) {
  // A marker in which the domains hardly differ keeps a slope near 1.
  constexpr double kPriorVariance = 0.05;
  const Matrix<float> medians = group_medians(rows, labels, expected.rows());
  std::vector<double> shares;
  for (const std::size_t size : count_labels(labels)) {
    shares.push_back(static_cast<double>(size) / static_cast<double>(labels.size()));
  }
  ContrastFit fit;
  double total = 1e-12;
  for (std::size_t j = 0; j < rows.cols(); ++j) {
    double x = 0, y = 0, xx = 0, xy = 0, yy = 0;
    for (std::size_t d = 0; d < shares.size(); ++d) {
      x += shares[d] * expected(d, j);
      y += shares[d] * medians(d, j);
      xx += shares[d] * expected(d, j) * expected(d, j);
      xy += shares[d] * expected(d, j) * medians(d, j);
      yy += shares[d] * medians(d, j) * medians(d, j);
    }
    xx -= x * x;
    xy -= x * y;
    yy -= y * y;
    const double slope = std::clamp((xy + kPriorVariance) / (xx + kPriorVariance),
                                    1 / kExtension.most_contrast, kExtension.most_contrast);
    fit.slopes.push_back(static_cast<float>(slope));
    fit.unexplained += yy - 2 * slope * xy + slope * slope * xx;
    total += yy;
  }
  fit.unexplained /= total;
  return fit;
}

}  // namespace

std::optional<PooledSample> pool_to_depth(const ReferenceView& view, const Measurements& measured,
                                          std::span<const Index> cells, const Graph& graph,
                                          const Matrix<double>& coordinates) {
  const FeatureModel& model = view.reference.model;
  if (model.kind != ValueKind::counts) return {};
  std::vector<Index> drawn = evenly_spaced(cells.size(), kMostDrawn);
  for (Index& at : drawn) at = cells[at];
  const auto sum_of = [](const std::vector<float>& values) {
    return std::ranges::fold_left(values, 0.0, std::plus());
  };
  const double counts = sum_of(cell_totals(measured.values, drawn, view.match.in_dataset)) /
                        static_cast<double>(drawn.size()) * static_cast<double>(cells.size());
  const double least_depth =
      sum_of(take(model.levels, view.match.in_model)) / kExtension.pooling_depth_ratio;
  std::optional<PooledSample> pooled;
  for (const Graph* nodes = &graph; counts < least_depth * static_cast<double>(nodes->size());
       nodes = &pooled->graph) {
    Pooling next = pool_neighbors(*nodes);
    if (next.graph.size() < kExtension.least_pools || 2 * next.graph.size() > nodes->size()) break;
    pooled = {.pools = pooled ? take(next.pools, pooled->pools) : std::move(next.pools),
              .graph = std::move(next.graph)};
  }
  if (!pooled) return {};

  const auto members = rows_by_code(pooled->pools, pooled->graph.size());
  pooled->measured = {summed_counts(measured.values, cells, members), measured.features};
  // A pool is small enough to take its position and tile from any one of its cells.
  std::vector<Index> firsts(members.size());
  std::ranges::transform(members, firsts.begin(), [](const auto& pool) { return pool.front(); });
  pooled->coordinates = take_rows(coordinates, firsts);
  if (measured.offsets) {
    for (Index& first : firsts) first = measured.offsets->tiles[cells[first]];
    pooled->measured.offsets = std::make_shared<TileOffsets>(firsts, measured.offsets->offsets);
  }
  return pooled;
}

std::vector<float> stain_contrasts(const ReferenceView& view, const Matrix<float>& stacked) {
  constexpr int kRounds = 2;
  const Matrix<float> drawn = take_rows(stacked, evenly_spaced(stacked.rows(), kMostDrawn));
  const Matrix<float> own(scale_of(drawn, 0));
  ContrastFit fit{std::vector<float>(own.cols(), 1)};
  for (int round = 0; round < kRounds; ++round) {
    Matrix<float> corrected = drawn;
    divide_contrasts(corrected, fit.slopes);
    fit = fit_contrasts(own, view.discriminant.fit(corrected, true).labels, view.medians);
  }
  return fit.unexplained <= kExtension.most_contrast_misfit ? fit.slopes : std::vector<float>();
}

}  // namespace parcella
