#include "methods/guide/space.hpp"

#include <cmath>
#include <numeric>

#include "methods/guide/tuning.hpp"
#include "methods/partition/survey.hpp"
#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/diffusion.hpp"
#include "parcella/methods/result.hpp"

namespace parcella {
namespace {

/// Centres the columns, and scales them so that two rows' squared distance averages `spread`.
void standardize(MatrixView<float> rows, double spread = 1) {
  const auto means = column_means(rows);
  const auto squares =
      parallel_sum(rows.rows, 1, [&](std::size_t begin, std::size_t end, double* sum) {
        for (std::size_t i = begin; i < end; ++i) {
          float own = 0;
          for (std::size_t j = 0; j < rows.cols; ++j) {
            rows(i, j) -= static_cast<float>(means[j]);
            own += rows(i, j) * rows(i, j);
          }
          *sum += own;
        }
      });
  const double variance = squares[0] / static_cast<double>(rows.rows);
  const auto scale = static_cast<float>(variance > 1e-12 ? std::sqrt(spread / (2 * variance)) : 0);
  parallel_for(
      rows.rows,
      [&](std::size_t i) {
        for (std::size_t j = 0; j < rows.cols; ++j) rows(i, j) *= scale;
      },
      kCellBlock);
}

Matrix<float> smoothed_factors(const FactorField& field) {
  constexpr std::size_t kViews = 4;
  Matrix<float> all(field.graph.size(), kViews * kFactorColumns);
  for (std::size_t view = 0; view < kViews; ++view) {
    const bool is_long = view % 2 == 1;
    const Matrix<float> smoothed = diffuse(
        is_long ? field.layers : field.graph,
        (view < 2 ? field.unit : field.capped).weighted_scores(),
        smoothing_rounds(field, is_long ? kGuideTuning.long_scale : kGuideTuning.short_scale));
    const auto own = all.view().slice_cols(view * kFactorColumns, (view + 1) * kFactorColumns);
    for (std::size_t i = 0; i < all.rows(); ++i) std::ranges::copy(smoothed.row(i), &own(i, 0));
    standardize(own, 1.0 / kViews);
  }
  return all;
}

/// How many members give each pair of `rows` one label, centred as for kernel PCA.
Matrix<double> centered_association(const Members& members, std::span<const Index> rows) {
  Matrix<float> counts(rows.size(), rows.size());
  for (const auto& member : members) {
    const auto labels = take(member, rows);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (std::size_t j = 0; j < rows.size(); ++j) counts(i, j) += labels[i] == labels[j] ? 1 : 0;
    }
  }
  const auto means = column_means(counts);
  const double mean = std::reduce(means.begin(), means.end()) / static_cast<double>(means.size());
  Matrix<double> centered(counts.view());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t j = 0; j < rows.size(); ++j) centered(i, j) += mean - means[i] - means[j];
  }
  return centered;
}

/// Principal components of the members' one-hot labels. Each label votes with its loadings.
Matrix<float> consensus_components(const Ensemble& ensemble, Random& random, Journal& journal) {
  const Members& members = ensemble.members();
  const auto rows = random.sample(ensemble.sketch().rows.size(), kGuideTuning.consensus_rows);
  const auto [values, vectors] = symmetric_eigen(centered_association(members, rows));
  const std::size_t width = kGuideTuning.consensus_columns;
  std::vector<Matrix<float>> votes;
  for (std::size_t m = 0; m < members.size(); ++m) {
    auto& loadings = votes.emplace_back(ensemble.ladder()[m / ensemble.fits()], width);
    for (std::size_t j = 0; j < std::min(width, values.size()) && values[j] > 0.1; ++j) {
      for (std::size_t i = 0; i < rows.size(); ++i) {
        loadings(members[m][rows[i]], j) +=
            static_cast<float>(vectors(i, j) / std::sqrt(values[j]));
      }
    }
  }
  Matrix<float> components = ensemble.tally(votes, width, journal);
  standardize(components.view());
  return components;
}

Matrix<float> places_of(Matrix<double> positions, std::span<const Index> samples) {
  double extent = 1e-300;
  for (const auto& nodes : rows_by_code(samples, count_labels(samples).size())) {
    for (std::size_t axis = 0; axis < positions.cols(); ++axis) {
      double mean = 0;
      for (const Index node : nodes)
        mean += positions(node, axis) / static_cast<double>(nodes.size());
      for (const Index node : nodes)
        extent = std::max(extent, std::abs(positions(node, axis) -= mean));
    }
  }
  for (double& position : positions.flat()) position /= extent;
  Matrix<float> places(positions.view());
  standardize(places.view());
  return places;
}

}  // namespace

GuideSpace::GuideSpace(const Dataset& dataset, const TissueOptions& options, Journal& journal) {
  TissueOptions settings = options;
  settings.features.equalizes_contrasts = true;  // As for partition.
  Tissue tissue = prepare_tissue(dataset, settings, journal);
  FactorField field = full_field(
      tissue, std::move(tissue.own_types.empty() ? tissue.features : tissue.own_types), journal);
  layout = layout_of(tissue);
  node_of_cells = to_input_order(tissue, field.nodes, kUnassigned);
  std::vector<Index> members(field.graph.size());
  for (std::size_t i = 0; i < field.nodes.size(); ++i)
    members[field.nodes[i]] = static_cast<Index>(i);
  cell_of_nodes = take(tissue.cells, members);
  samples = take(tissue.samples.codes, members);
  places = places_of(take_rows(tissue.coordinates, members), samples);
  local_zoom = static_cast<float>(
      std::max(1.0, static_cast<double>(members.size()) / kGuideTuning.local_sample_size /
                        static_cast<double>(tissue.samples.levels.size())));

  Random random(options.seed);
  const Sketch whole = whole_sketch(embed(field));
  Ensemble ensemble(field, draw(whole, kGuideTuning.ensemble_rows, random), journal);
  ensemble.fit(kGuideTuning.components, options.seed, journal);
  consensus = consensus_components(ensemble, random, journal);
  factors = smoothed_factors(field);
  unsmoothed = field.unit.weighted_scores();
  graph = std::move(field.graph);

  Sketch sketch = draw(whole, kGuideTuning.mixture_rows, random);
  sketch_nodes = std::move(sketch.rows);
  sketch_weights = std::move(sketch.weights);
  const float total = std::ranges::fold_left(sketch_weights, 0.0F, std::plus());
  for (float& weight : sketch_weights) weight /= total;
}

}  // namespace parcella
