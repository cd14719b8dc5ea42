#include "methods/extension/query.hpp"
#include "methods/extension/scales.hpp"
#include "methods/extension/tuning.hpp"
#include "parcella/cluster/cleanup.hpp"
#include "parcella/cluster/leiden.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/methods/scgp.hpp"

namespace parcella {
namespace {

constexpr std::size_t kPseudoNodeNeighbors = 20;
constexpr std::size_t kVoters = 5;

/// The cells' edges to their nearest pseudo-nodes, which are numbered after the cells. Only the
/// shortest `ratio` of them are kept.
std::vector<Edge> reference_edges(const Neighbors& nearest, std::size_t count, double ratio) {
  const Matrix<float> lengths(
      nearest.distances.view().slice_cols(0, std::min(count, nearest.distances.cols())));
  const double longest = quantile({lengths.flat().begin(), lengths.flat().end()}, ratio);
  const auto cells = static_cast<Index>(lengths.rows());
  std::vector<Edge> edges;
  for (Index cell = 0; cell < cells; ++cell) {
    for (std::size_t j = 0; j < lengths.cols(); ++j) {
      if (lengths(cell, j) <= longest) edges.push_back({cell, cells + nearest.indices(cell, j)});
    }
  }
  return edges;
}

/// The commonest domain among each cell's nearest pseudo-nodes; the nearer wins a tie.
std::vector<Index> vote(const Neighbors& nearest, const std::vector<Index>& domains) {
  std::vector<Index> labels;
  for (std::size_t cell = 0; cell < nearest.indices.rows(); ++cell) {
    const auto voters =
        take(domains, nearest.indices.row(cell).first(std::min(kVoters, nearest.indices.cols())));
    labels.push_back(*std::max_element(voters.begin(), voters.end(), [&](Index a, Index b) {
      return std::count(voters.begin(), voters.end(), a) <
             std::count(voters.begin(), voters.end(), b);
    }));
  }
  return labels;
}

/// The cells and the pseudo-nodes in one space, without the sample's batch shift.
std::pair<Matrix<float>, LabeledRows> common_features(const QuerySample& sample) {
  const ReferenceView& view = sample.view;
  const Reference& reference = view.reference;
  if (reference.model.kind == ValueKind::cell_types) {
    // Single cells of a type are all alike, so both sides are seen at the widest scale.
    const auto widest = [&](const Matrix<float>& stacked) {
      return Matrix<float>(scale_of(stacked, kScales - 1));
    };
    return {
        widest(sample.stacked),
        {widest(map_scales(reference.exemplars.rows, view.to_query)), reference.exemplars.domains}};
  }
  Matrix<float> scores = sample.scores;
  subtract_shift(scores, view.discriminant.fit(sample.stacked, true).shift);
  return {std::move(scores), LabeledRows{multiply(reference.pseudo_nodes.rows, view.to_query),
                                         reference.pseudo_nodes.domains}};
}

}  // namespace

SampleLabels label_as_published(const QuerySample& sample, const ExtensionOptions& options,
                                Seed seed) {
  const std::size_t cells = sample.size();
  const auto known = static_cast<Index>(sample.view.reference.domains.size());
  const auto [scores, pseudo_nodes] = common_features(sample);
  const Neighbors nearest = nearest_rows(
      scores, pseudo_nodes.rows, std::max<std::size_t>(kVoters, options.reference_neighbors));

  std::vector<Edge> edges = sample.graph.edges();
  const auto add = [&](const std::vector<Edge>& more, std::size_t offset) {
    for (const auto [from, to] : more) {
      edges.push_back({static_cast<Index>(from + offset), static_cast<Index>(to + offset)});
    }
  };
  add(neighbor_edges(feature_neighbors(scores, options.neighbors, seed), options.neighbors), 0);
  add(neighbor_edges(feature_neighbors(pseudo_nodes.rows, kPseudoNodeNeighbors, seed),
                     kPseudoNodeNeighbors),
      cells);
  add(reference_edges(nearest, options.reference_neighbors, options.ratio), 0);
  LabeledRows nodes{scores, vote(nearest, pseudo_nodes.domains)};
  const auto votes = nodes.domains;
  append(nodes, pseudo_nodes.rows, 0);
  std::copy(pseudo_nodes.domains.begin(), pseudo_nodes.domains.end(),
            nodes.domains.begin() + cells);
  Graph graph = Graph::from_edges(nodes.rows.rows(), edges);
  weigh_by_similarity(graph, nodes.rows);

  std::vector<std::uint8_t> fixed(graph.size(), 1);
  std::fill_n(fixed.begin(), cells, 0);
  const double resolution =
      options.resolution.value_or(kExtension.paper_resolution / static_cast<double>(graph.size()));
  auto labels =
      leiden(graph,
             {.resolution = resolution, .seed = seed, .start = nodes.domains, .fixed = fixed})
          .labels;
  SampleLabels found{{labels.begin(), labels.begin() + cells}};
  const auto sizes = count_labels(found.labels);
  for (Index& label : found.labels) {
    if (label >= known && (!options.novel || sizes[label] < least_novel_size(cells)))
      label = kUnassigned;
  }
  fill_from_neighbors(sample.graph, found.labels);
  for (std::size_t cell = 0; cell < cells; ++cell) {
    if (found.labels[cell] < 0) found.labels[cell] = votes[cell];
  }
  smooth_labels(sample.graph, found.labels);
  std::copy(found.labels.begin(), found.labels.end(), labels.begin());
  found.confidence = share_inside(graph, labels);
  found.confidence.resize(cells);
  found.shift = sample.shift_given(found.labels);
  return found;
}

}  // namespace parcella
