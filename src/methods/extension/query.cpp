#include "methods/extension/query.hpp"

#include <cmath>
#include <numeric>

#include "methods/extension/comparable.hpp"
#include "methods/extension/scales.hpp"
#include "parcella/cluster/cleanup.hpp"
#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/genes.hpp"

namespace parcella {
namespace {

Matrix<float> map_to_query(const Reference& reference, const FeatureMatch& match) {
  return Matrix<float>(cross_product(take_rows(reference.patterns, match.in_model),
                                     take_rows(reference.model.loadings, match.in_model))
                           .view());
}

Matrix<float> shared_profiles(const Reference& reference, const FeatureMatch& match) {
  const Matrix<float> by_feature(reference.profiles.view().transposed());
  return Matrix<float>(take_rows(by_feature, match.in_model).view().transposed());
}

/// Rows in the query's view as rows of the reference, as far as the shared features tell.
Matrix<float> map_to_reference(const ReferenceView& view, const Matrix<float>& stacked) {
  const Matrix<double> forward(view.to_query.view());
  Matrix<double> gram = product(forward.view(), forward.view().transposed());
  add_ridge(gram, 1e-3);
  return map_scales(stacked, Matrix<float>(solve(gram, forward).view().transposed()));
}

Matrix<float> centered_rows(const Matrix<float>& matrix, std::span<const Index> rows,
                            std::span<const Index> labels, std::size_t count) {
  Matrix<float> centered = matrix;
  subtract_rows(centered, labels, group_means(matrix, labels, count));
  return take_rows(centered, rows);
}

}  // namespace

ReferenceView::ReferenceView(const Reference& whole, FeatureMatch shared, bool tests_novelty)
    : reference(whole),
      match(std::move(shared)),
      to_query(map_to_query(whole, match)),
      discriminant({map_scales(whole.exemplars.rows, to_query), whole.exemplars.domains},
                   whole.cells),
      profiles(shared_profiles(whole, match)) {
  if (is_marker_panel()) {
    const Matrix<float> alone(scale_of(whole.exemplars.rows, 0));
    medians = multiply(group_medians(alone, whole.exemplars.domains, profiles.rows()), to_query);
  }
  if (tests_novelty) novelty.emplace(whole, match.in_model, profiles);
}

std::vector<Index> missing_in_query(const ReferenceView& view, const Values& values,
                                    std::span<const Index> cells, std::vector<Index> known) {
  const FeatureModel& model = view.reference.model;
  if (model.kind == ValueKind::cell_types) return {};
  const auto& in_model = view.match.in_model;
  const auto& in_dataset = view.match.in_dataset;
  const auto is_constant = are_constant(values, cells, in_dataset);
  if (std::ranges::count(is_constant, true) == 0) return {};
  // A mean of logarithms is about the share of cells that show a gene, at the reference's depth.
  auto full_cells = static_cast<double>(cells.size());
  if (model.kind == ValueKind::counts) {
    const auto totals = cell_totals(values, cells, in_dataset);
    const auto levels = take(model.levels, in_model);
    full_cells = std::min(full_cells, std::accumulate(totals.begin(), totals.end(), 0.0) /
                                          std::accumulate(levels.begin(), levels.end(), 1e-9));
  }
  const Matrix<float>& profiles = view.reference.profiles;
  std::vector<double> expected;
  for (const Index j : in_model) {
    double poorest = 1;
    for (std::size_t domain = 0; domain < profiles.rows(); ++domain) {
      poorest =
          std::min(poorest, std::abs(profiles(domain, j) / model.weights[j] + model.centers[j]));
    }
    expected.push_back(poorest * full_cells);
  }
  std::erase_if(known, [&](Index feature) { return std::ranges::count(in_dataset, feature) == 0; });
  for (const Index at : missing_among(is_constant, expected)) known.push_back(in_dataset[at]);
  std::ranges::sort(known);
  known.erase(std::unique(known.begin(), known.end()), known.end());
  return known;
}

FeatureMatch without_features(const FeatureMatch& match, std::span<const Index> features) {
  auto kept = first_indices(match.in_model.size());
  std::erase_if(
      kept, [&](Index at) { return std::ranges::binary_search(features, match.in_dataset[at]); });
  return {take(match.in_model, kept), take(match.in_dataset, kept)};
}

QuerySample::QuerySample(const ReferenceView& seen, const Measurements& measured,
                         std::span<const Index> cells, Graph spatial, Matrix<double> positions)
    : view(seen),
      graph(std::move(spatial)),
      coordinates(std::move(positions)),
      rows(transformed_rows(view.reference.model, view.match, measured, cells)),
      scores(model_scores(view.reference.model, view.match, rows, view.reference.model.loadings)),
      stacked(at_three_scales(graph, scores)) {
  if (!view.is_marker_panel()) return;
  contrasts = stain_contrasts(view, stacked);
  if (contrasts.empty()) return;
  divide_contrasts(scores, contrasts);
  divide_contrasts(stacked, contrasts);
  Matrix<float> markers = rows.dense(0, size());
  divide_contrasts(markers, take(contrasts, view.match.in_model));
  rows = NormalizedRows(std::move(markers));
}

Matrix<float> QuerySample::profiles(std::span<const Index> labels, std::size_t count) const {
  return profiles_of(view.reference.model, view.match, rows, labels, count);
}

Matrix<float> QuerySample::along(const Matrix<float>& directions) const {
  Matrix<float> loadings(view.reference.model.names.size(), directions.rows());
  for (std::size_t d = 0; d < directions.rows(); ++d) {
    const auto length = static_cast<float>(std::sqrt(squared_length(directions.row(d))) + 1e-9);
    for (std::size_t j = 0; j < directions.cols(); ++j) {
      loadings(view.match.in_model[j], d) = directions(d, j) / length;
    }
  }
  return at_three_scales(graph, model_scores(view.reference.model, view.match, rows, loadings));
}

std::vector<float> QuerySample::shift_in_components(std::span<const float> shift) const {
  const auto moved = multiply({shift.data(), 1, shift.size()},
                              take_rows(view.reference.model.loadings, view.match.in_model));
  return {moved.flat().begin(), moved.flat().end()};
}

Matrix<float> QuerySample::without(std::span<const float> shift,
                                   Matrix<float> rows_at_scales) const {
  subtract_shift(rows_at_scales, shift_in_components(shift));
  return rows_at_scales;
}

std::vector<float> QuerySample::shift_given(std::span<const Index> labels) const {
  const Matrix<float>& known = view.profiles;
  std::vector<Index> groups(size(), kUnassigned);
  std::vector<double> counts(known.rows());
  double total = 0;
  for (std::size_t i = 0; i < size(); ++i) {
    if (labels[i] >= static_cast<Index>(known.rows())) continue;
    groups[i] = 0;
    ++counts[labels[i]];
    ++total;
  }
  std::vector<float> shift(known.cols());
  if (total == 0 || view.reference.model.kind == ValueKind::cell_types) return shift;
  const auto mean = profiles(groups, 1);
  for (std::size_t j = 0; j < shift.size(); ++j) {
    shift[j] = mean(0, j);
    for (std::size_t d = 0; d < counts.size(); ++d)
      shift[j] -= static_cast<float>(counts[d] / total) * known(d, j);
  }
  return shift;
}

std::size_t least_novel_size(std::size_t cells) {
  return std::max(std::min<std::size_t>(30, cells / 10 + 2), crumb_size(cells, 0.004));
}

std::vector<Discovery> describe_discoveries(const QuerySample& sample, const SampleLabels& found,
                                            Seed seed) {
  const ReferenceView& view = sample.view;
  const std::size_t known = view.reference.domains.size();
  const std::size_t count = std::max(known, count_labels(found.labels).size());
  if (count == known) return {};
  const auto members = rows_by_code(found.labels, count);
  Matrix<float> profiles = sample.profiles(found.labels, count);
  subtract_shift(profiles, found.shift);

  Random random(seed);
  std::vector<Discovery> discoveries;
  for (std::size_t label = known; label < count; ++label) {
    const auto residual = view.novelty.value().residual(profiles.row(label));
    // Features that the query lacks are taken to be as in the nearest known domain.
    const auto nearest =
        view.reference.profiles.row(nearest_row(view.profiles, profiles.row(label)));
    Discovery discovery{.cells = static_cast<double>(members[label].size()),
                        .profile = {nearest.begin(), nearest.end()},
                        .residual = std::vector<float>(nearest.size())};
    for (std::size_t j = 0; j < residual.size(); ++j) {
      discovery.profile[view.match.in_model[j]] = profiles(label, j);
      discovery.residual[view.match.in_model[j]] = residual[j];
    }
    const auto drawn = take(members[label], random.sample(members[label].size(), kNovelExemplars));
    discovery.exemplars =
        map_to_reference(view, sample.without(found.shift, take_rows(sample.stacked, drawn)));
    if (view.is_reduced()) {
      const auto along = sample.along({1, residual.size(), std::vector(residual)});
      discovery.along = centered_rows(along, drawn, found.labels, count);
      discovery.background =
          centered_rows(along, random.sample(sample.size(), kNovelExemplars), found.labels, count);
    }
    discoveries.push_back(std::move(discovery));
  }
  return discoveries;
}

}  // namespace parcella
