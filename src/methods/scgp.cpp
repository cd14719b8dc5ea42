#include "parcella/methods/scgp.hpp"

#include <cmath>
#include <cstring>
#include <numeric>

#include "methods/domain_count.hpp"
#include "methods/plain_components.hpp"
#include "parcella/cluster/cleanup.hpp"
#include "parcella/cluster/exact_count.hpp"
#include "parcella/core/chosen.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/huge_pages.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/outliers.hpp"
#include "parcella/features/value_kind.hpp"

namespace parcella {
namespace {

Graph build_graph(const Tissue& tissue, const ScgpOptions& options, Seed seed, Journal& journal) {
  // The asinh has tamed the tails of intensities; what is left of them marks rare structures.
  const bool damps = options.damp_outliers && options.variant != Variant::paper &&
                     tissue.kind != ValueKind::intensities;
  const Matrix<float> damped = damps ? damp_outliers(tissue.features) : Matrix<float>();
  const Matrix<float>& features = damps ? damped : tissue.features;
  const Neighbors similar = [&] {
    const auto stage = journal.stage("feature neighbours");
    return feature_neighbors(features, options.neighbors, seed);
  }();
  const auto stage = journal.stage("weights");
  const Graph no_edges = Graph::from_edges(options.spatial_edges ? 0 : tissue.size(), {});
  return scgp_graph(options.spatial_edges ? tissue.spatial.graph : no_edges, features, similar,
                    options.neighbors);
}

std::vector<Index> labels_at_resolution(const Tissue& tissue, const Graph& graph, double resolution,
                                        double min_share, Seed seed, Journal& journal) {
  auto [labels, quality] = leiden(graph, {.resolution = resolution, .seed = seed});
  journal.record(chosen::kResolution, resolution);
  journal.record("potts_quality", quality);
  drop_small(labels, crumb_size(tissue.size(), min_share));
  if (count_labels(labels).empty()) {
    fail(
        "`resolution` {} leaves only crumbs; lower it to about {:.2g}, or ask for a number of "
        "domains with `n_domains`",
        resolution, 4.0 / static_cast<double>(tissue.size()));
  }
  fill_from_neighbors(tissue.spatial.graph, labels);
  return std::move(labels);
}

Graph unite(const Graph& a, const Graph& b) {
  auto merged = large_array<Index>(a.targets.size() + b.targets.size());
  Graph both{.offsets = std::vector<std::size_t>(a.size() + 1)};
  const auto start_of = [&](std::size_t node) {
    return merged.begin() + a.offsets[node] + b.offsets[node];
  };
  parallel_blocks(a.size(), kCellBlock, [&](std::size_t begin, std::size_t end) {
    auto out = start_of(begin);
    for (std::size_t node = begin; node < end; ++node) {
      const auto first = a.neighbors(node);
      const auto second = b.neighbors(node);
      const auto stop =
          std::set_union(first.begin(), first.end(), second.begin(), second.end(), out);
      both.offsets[node + 1] = stop - std::exchange(out, stop);
    }
  });
  std::partial_sum(both.offsets.begin(), both.offsets.end(), both.offsets.begin());
  // Closes the gaps that shared edges left after each block.
  for (std::size_t begin = 0; begin < a.size(); begin += kCellBlock) {
    const std::size_t count =
        both.offsets[std::min(a.size(), begin + kCellBlock)] - both.offsets[begin];
    std::memmove(merged.data() + both.offsets[begin], std::to_address(start_of(begin)),
                 count * sizeof(Index));
  }
  merged.resize(both.offsets.back());
  both.targets = std::move(merged);
  return both;
}

Tissue prepare_as_published(const Dataset& dataset, TissueOptions options, Journal& journal) {
  options.spatial = paper_spatial_options(dataset, options.spatial);
  const ValueKind kind = resolve_kind(dataset, options.features.normalize);
  BatchCorrection& correction = options.features.batch_correction;
  if (correction == BatchCorrection::automatic) {
    correction = kind == ValueKind::intensities       ? BatchCorrection::standardize
                 : options.features.batch_key.empty() ? BatchCorrection::off
                                                      : BatchCorrection::on;
  }
  return prepare_with_plain_components(dataset, options, journal);
}

}  // namespace

OptionTable options_of(ScgpOptions& options) {
  return in_group(
      "SCGP",
      {
          domain_counts_option(options.n_domains),
          {"variant", &options.variant,
           "paper takes the paper's preprocessing, graph and clean-up, where no option says "
           "otherwise"},
          {"resolution",
           &options.resolution,
           "The Potts model's gamma, instead of a number of domains; higher gives more",
           {kPositive}},
          {"neighbors",
           &options.neighbors,
           "Feature edges per cell; fewer give smoother domains. 1 to 4 are usual",
           {{0, 100}, "n_neighbors"}},
          {"spatial_edges", &options.spatial_edges,
           "Join spatial neighbours too, and not only cells of like features"},
          {"damp_outliers", &options.damp_outliers,
           "Pull outlying cells towards the others, which the paper does not"},
          {"min_share",
           &options.min_share,
           "With a resolution, partitions below this share of the cells go to their neighbours",
           {{0, 1}}},
          {"smooth_rounds",
           &options.smooth_rounds,
           "How often cells follow their neighbours' majority: 2, or 1 in the paper. More erase "
           "thin structures",
           {{0, 100}}},
      });
}

void check_options(const ScgpOptions& options) {
  check_ranges(options);
  if (!options.n_domains.empty() && options.resolution) {
    fail("`n_domains` and `resolution` both set the number of domains; give one of them");
  }
  if (options.neighbors == 0 && !options.spatial_edges) {
    fail("`neighbors=0` with `spatial_edges=false` leaves no edges; drop one of them");
  }
}

SpatialOptions paper_spatial_options(const Dataset& dataset, SpatialOptions options) {
  constexpr double kLongestEdgeUm = 35;
  if (options.max_edge || !dataset.um_per_unit || dataset.size() == 0) return options;
  // Spots that are not on a lattice are told by their spacing, which that length would cut up.
  auto cells = std::ranges::max(rows_by_level(dataset.samples), {}, std::ranges::size);
  std::erase_if(cells, [&](Index cell) { return !std::isfinite(dataset.coordinates(cell, 0)); });
  if (cells.size() < 2) return options;
  const Matrix<double> positions = take_rows(dataset.coordinates, cells);
  const Layout layout =
      options.layout == Layout::automatic ? detect_layout(positions) : options.layout;
  const auto drawn = take_rows(positions, Random(kDefaultSeed).sample(positions.rows(), 1000));
  const Matrix<float> gaps(
      nearest_positions(drawn, positions, 2).distances.view().slice_cols(1, 2));
  const double gap = median({gaps.flat().begin(), gaps.flat().end()}) * *dataset.um_per_unit;
  if (layout == Layout::cells && 2 * gap < kLongestEdgeUm) options.max_edge = kLongestEdgeUm;
  return options;
}

void weigh_by_similarity(Graph& graph, const Matrix<float>& features) {
  constexpr float kHeaviest = 3;
  constexpr std::size_t kMostSampled = 50'000;
  graph.weights = large_array<float>(graph.targets.size());
  parallel_for(
      graph.size(),
      [&](std::size_t node) {
        for (std::size_t at = graph.offsets[node]; at < graph.offsets[node + 1]; ++at) {
          const auto ahead =
              features.row(graph.targets[std::min(at + 24, graph.targets.size() - 1)]);
          __builtin_prefetch(&ahead.front());
          __builtin_prefetch(&ahead.back());
          graph.weights[at] =
              std::sqrt(squared_distance(features.row(node), features.row(graph.targets[at])));
        }
      },
      kCellBlock);
  // Distances of zero are left out, or a tissue of mostly equal cells would have no scale.
  std::vector<float> distances;
  for (std::size_t at = 0; at < graph.weights.size();
       at += 1 + graph.weights.size() / kMostSampled) {
    if (graph.weights[at] > 0) distances.push_back(graph.weights[at]);
  }
  const float typical = distances.empty() ? 1 : static_cast<float>(median(std::move(distances)));
  for (float& weight : graph.weights) weight = typical / std::max(weight, typical / kHeaviest);
}

Graph scgp_graph(const Graph& spatial, const Matrix<float>& features, const Neighbors& similar,
                 std::size_t neighbors) {
  Graph graph = Graph::from_edges(spatial.size(), neighbor_edges(similar, neighbors));
  graph = unite(spatial, graph);
  weigh_by_similarity(graph, features);
  return graph;
}

DomainResult scgp(const Dataset& dataset, const TissueOptions& shared, const ScgpOptions& options,
                  Journal& journal) {
  check_options(options);
  TissueOptions settings = shared;
  settings.extra_bytes = kScgpExtraBytes;
  const Tissue tissue = options.variant == Variant::paper
                            ? prepare_as_published(dataset, settings, journal)
                            : prepare_tissue(dataset, settings, journal);
  return scgp(tissue, options, settings.seed, journal);
}

DomainResult scgp(const Tissue& tissue, const ScgpOptions& options, Seed seed, Journal& journal) {
  check_options(options);
  check_domain_counts(options.n_domains, tissue);
  DomainResult result{.method = "scgp"};
  std::vector<std::size_t> counts(options.n_domains.begin(), options.n_domains.end());
  if (counts.empty() && !options.resolution)
    counts = {choose_domain_count(plain_field(tissue), seed, result, journal)};
  const Graph graph = build_graph(tissue, options, seed, journal);
  const auto stage = journal.stage("leiden");
  std::vector<std::vector<Index>> labellings;
  if (options.resolution) {
    labellings = {
        labels_at_resolution(tissue, graph, *options.resolution, options.min_share, seed, journal)};
  } else {
    labellings.resize(counts.size());
    std::vector<double> resolutions(labellings.size());
    parallel_for(labellings.size(), [&](std::size_t i) {
      auto found = leiden_with_count(graph, counts[i], Objective::potts, seed);
      labellings[i] = std::move(found.labels);
      resolutions[i] = found.resolution;
    });
    journal.record(chosen::kResolution, resolutions.front());
  }
  const int rounds = options.smooth_rounds.value_or(options.variant == Variant::paper ? 1 : 2);
  for (auto& labels : labellings) smooth_labels(tissue.spatial.graph, labels, rounds);
  set_domains(result, tissue, labellings);
  result.confidence = to_input_order(tissue, share_inside(graph, labellings.front()), 0.0F);
  return result;
}

}  // namespace parcella
