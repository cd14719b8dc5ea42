#include <cmath>
#include <numeric>

#include "methods/extension/classifier.hpp"
#include "methods/extension/scales.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/genes.hpp"
#include "parcella/features/intensities.hpp"
#include "parcella/features/pca.hpp"
#include "parcella/graph/margin.hpp"
#include "parcella/methods/colors.hpp"

namespace parcella {
namespace {

constexpr std::size_t kComponents = 30;
constexpr std::size_t kMostDomains = 1000;

/// The exemplars and all cells that their neighbourhoods reach. Working on these alone bounds the
/// cost, however large the cohort.
struct Subsample {
  std::vector<Index> cells;  ///< Rows of the dataset.
  std::vector<Index> labels;
  std::vector<Index> samples;    ///< Or the pieces of a sample that are batches.
  std::vector<Index> exemplars;  ///< Positions in `cells`, domain by domain.
  Graph graph;
  /// The positions that means are taken over, ascending: the exemplars, and enough of the others.
  std::vector<Index> averaged;
};

Subsample sample_exemplars(const Tissue& tissue, const Categorical& labels, Random& random) {
  const Graph& graph = tissue.spatial.graph;
  const std::size_t per_domain = std::clamp<std::size_t>(6000 / labels.levels.size(), 200, 1000);
  std::vector<Index> exemplars;
  for (const auto& members : rows_by_level(labels)) {
    for (const Index i : random.sample(members.size(), per_domain)) {
      exemplars.push_back(members[i]);
    }
  }
  const auto nodes = with_margin(graph, exemplars, kWidestRounds);
  for (Index& node : exemplars) {
    node = static_cast<Index>(std::lower_bound(nodes.begin(), nodes.end(), node) - nodes.begin());
  }
  auto averaged = telling_rows(tissue.measured.values, nodes.size());
  averaged.insert(averaged.end(), exemplars.begin(), exemplars.end());
  std::ranges::sort(averaged);
  averaged.erase(std::unique(averaged.begin(), averaged.end()), averaged.end());
  return {take(tissue.cells, nodes), take(labels.codes, nodes), take(tissue.batches.codes, nodes),
          std::move(exemplars),      subgraph(graph, nodes),    std::move(averaged)};
}

/// Chooses the features and their transform. Features that are silent here are kept where there is
/// room, since they may be what marks a novel domain.
std::pair<FeatureModel, FeatureMatch> fit_transform(const Dataset& dataset,
                                                    const Measurements& measured,
                                                    const Subsample& subsample, ValueKind kind,
                                                    const FeatureOptions& options) {
  auto features = measured.features;
  const auto cells = take(subsample.cells, subsample.averaged);
  std::vector<float> scales;
  if (kind == ValueKind::counts) {
    const auto totals = cell_totals(measured.values, cells, features);
    scales = size_scales(totals, median(totals));
  }
  features = take(features,
                  variable_features({measured, cells, features, scales}, options.variable_genes));
  const NormalizedRows rows(measured, cells, features, scales);
  FeatureModel model{kind};
  name_features(model, dataset, features);
  if (kind == ValueKind::counts) model.levels = rows.levels();
  if (kind == ValueKind::intensities) {
    const Matrix<float> intensities = rows.dense(0, rows.rows());
    const auto means = trimmed_means(intensities);
    model.levels.assign(means.begin(), means.end());
    model.cofactors = logarithmic_cofactors(intensities);
  }
  return {std::move(model), FeatureMatch{first_indices(features.size()), features}};
}

void fit_scaling(const NormalizedRows& rows, FeatureModel& model) {
  auto [means, variances] = rows.moments();
  model.centers = std::move(means);
  const double least = std::accumulate(variances.begin(), variances.end(), 1e-9) /
                       static_cast<double>(100 * variances.size());
  for (double& variance : variances) variance = std::max(variance, least);
  model.weights = pareto_weights(variances);
  for (double& weight : model.weights) {
    if (model.kind == ValueKind::intensities) weight *= weight;
    if (model.kind == ValueKind::embedding || model.kind == ValueKind::cell_types) weight = 1;
  }
}

/// Fits profile(domain) + shift(sample) to the means of each domain in each sample. The labels are
/// known, so a sample's make-up does not pass for a shift. Returns the shifts.
Matrix<float> fit_profiles(const NormalizedRows& rows, const FeatureMatch& match,
                           const Subsample& subsample, std::size_t samples, Reference& reference) {
  const std::size_t domains = reference.domains.size();
  const std::size_t width = rows.cols();
  auto members = rows_by_code(take(subsample.samples, subsample.averaged), samples);
  for (auto& cells : members) cells = take(subsample.averaged, cells);
  std::vector<Matrix<float>> means(samples);
  Matrix<float> counts(samples, domains);
  parallel_for(samples, [&](std::size_t sample) {
    const auto labels = take(subsample.labels, members[sample]);
    const auto sizes = count_labels(labels);
    std::copy(sizes.begin(), sizes.end(), counts.row(sample).begin());
    means[sample] =
        profiles_of(reference.model, match, rows.subset(members[sample]), labels, domains);
  });

  Matrix<float> shifts(samples, width);
  const auto mean_over = [&](std::span<float> out, std::size_t count, const auto& weight_of,
                             const auto& value_of) {
    float total = 0;
    std::fill(out.begin(), out.end(), 0.0F);
    for (std::size_t i = 0; i < count; ++i) {
      const float weight = weight_of(i);
      for (std::size_t j = 0; weight > 0 && j < width; ++j) out[j] += weight * value_of(i, j);
      total += weight;
    }
    for (float& value : out) value /= std::max(total, 1.0F);
  };
  Matrix<float>& profiles = reference.profiles = Matrix<float>(domains, width);
  const int rounds = reference.model.kind == ValueKind::cell_types || samples == 1 ? 0 : 8;
  for (int round = 0; round <= rounds; ++round) {
    for (std::size_t s = 0; round > 0 && s < samples; ++s) {
      mean_over(
          shifts.row(s), domains, [&](std::size_t d) { return counts(s, d); },
          [&](std::size_t d, std::size_t j) { return means[s](d, j) - profiles(d, j); });
    }
    for (std::size_t d = 0; d < domains; ++d) {
      mean_over(
          profiles.row(d), samples, [&](std::size_t s) { return counts(s, d); },
          [&](std::size_t s, std::size_t j) { return means[s](d, j) - shifts(s, j); });
    }
  }
  double squares = 0;
  for (const Index sample : take(subsample.samples, subsample.exemplars)) {
    for (const float shift : shifts.row(sample)) squares += shift * shift;
  }
  reference.batch_spread = std::sqrt(squares / static_cast<double>(subsample.exemplars.size()));
  return shifts;
}

/// The exemplars' centred and weighted features less their sample's shift: their own, or the mean
/// over their neighbours and themselves.
Matrix<float> exemplar_features(const NormalizedRows& rows, const Subsample& subsample,
                                std::span<const Index> exemplars, const FeatureModel& model,
                                const Matrix<float>& shifts, bool with_neighbors) {
  Matrix<float> features(exemplars.size(), rows.cols());
  parallel_for(
      exemplars.size(),
      [&](std::size_t i) {
        float* out = features.row(i).data();
        const auto add = [out](Index column, float value) { out[column] += value; };
        const auto others =
            with_neighbors ? subsample.graph.neighbors(exemplars[i]) : std::span<const Index>();
        rows.for_each_nonzero(exemplars[i], add);
        for (const Index other : others) rows.for_each_nonzero(other, add);
        const double share = 1 / static_cast<double>(others.size() + 1);
        for (std::size_t j = 0; j < rows.cols(); ++j) {
          out[j] = static_cast<float>((out[j] * share - model.centers[j]) * model.weights[j]) -
                   shifts(subsample.samples[exemplars[i]], j);
        }
      },
      64);
  return features;
}

/// Components of the neighbourhood means, which hold more of the domains and less of the noise.
void fit_components(const NormalizedRows& rows, const Subsample& subsample,
                    const Matrix<float>& shifts, Random& random, Reference& reference) {
  constexpr std::size_t kMostRows = 6000;
  FeatureModel& model = reference.model;
  if (rows.cols() <= kWidestUnreduced) {
    reference.patterns = model.loadings = identity_matrix(rows.cols());
    return;
  }
  const auto drawn =
      take(subsample.exemplars, random.sample(subsample.exemplars.size(), kMostRows));
  const NormalizedRows smoothed(exemplar_features(rows, subsample, drawn, model, shifts, true));
  model.loadings = fit_pca(smoothed, kComponents, Weighting::none).loadings;

  const Matrix<float> own = exemplar_features(rows, subsample, drawn, model, shifts, false);
  const Matrix<float> scores = multiply(own, model.loadings);
  Matrix<double> gram = cross_product(scores, scores);
  add_ridge(gram, 1e-6);
  reference.patterns = Matrix<float>(solve(gram, cross_product(scores, own)).view().transposed());
}

Categorical labels_of_nodes(const Tissue& tissue, const Categorical& labels) {
  Categorical used = to_categorical(take(labels, tissue.cells));
  if (used.levels.empty()) fail("no cell with a measurement has a label; name another column");
  if (used.levels.size() > kMostDomains) {
    fail("the labels have {} different values, and the limit is {}; name a column of domains",
         used.levels.size(), kMostDomains);
  }
  return used;
}

Reference fit_reference(const Dataset& dataset, const Tissue& tissue, const Categorical& labels,
                        const TissueOptions& tissue_options, const ReferenceOptions& options) {
  const Categorical domains = labels_of_nodes(tissue, labels);
  Random random(tissue_options.seed);
  const Subsample subsample = sample_exemplars(tissue, domains, random);

  const auto sizes = count_labels(domains.codes);
  Reference reference{domains.levels, {sizes.begin(), sizes.end()}};
  FeatureMatch match;
  std::tie(reference.model, match) =
      fit_transform(dataset, tissue.measured, subsample, tissue.kind, tissue_options.features);
  const NormalizedRows rows =
      transformed_rows(reference.model, match, tissue.measured, subsample.cells);
  fit_scaling(rows.subset(subsample.averaged), reference.model);
  const auto shifts = fit_profiles(rows, match, subsample, tissue.batches.levels.size(), reference);
  fit_components(rows, subsample, shifts, random, reference);

  Matrix<float> scores = model_scores(reference.model, match, rows, reference.model.loadings);
  subtract_rows(scores, subsample.samples, multiply(shifts, reference.model.loadings));
  reference.exemplars = {take_rows(at_three_scales(subsample.graph, scores), subsample.exemplars),
                         take(subsample.labels, subsample.exemplars)};
  const auto members = rows_by_code(subsample.labels, domains.levels.size());
  std::vector<float> nodes;
  auto& node_domains = reference.pseudo_nodes.domains;
  for (std::size_t domain = 0; domain < members.size(); ++domain) {
    const auto made = make_pseudo_nodes(take_rows(scores, members[domain]), options, random);
    nodes.append_range(made.flat());
    node_domains.insert(node_domains.end(), made.rows(), static_cast<Index>(domain));
  }
  reference.pseudo_nodes.rows = {node_domains.size(), scores.cols(), std::move(nodes)};
  reference.classifier =
      train_classifier(reference, match, tissue, dataset.coordinates, domains.codes);
  return reference;
}

}  // namespace

OptionTable options_of(ReferenceOptions& options) {
  return {
      {"pseudo_nodes", &options.pseudo_nodes, "How the paper's variant sees a domain"},
      {"pseudo_node_count",
       &options.pseudo_node_count,
       "Pseudo-nodes per domain, for the paper's variant",
       {{1, 10'000}, "n_pseudo_nodes"}},
  };
}

Reference build_reference(const Dataset& dataset, const Categorical& labels,
                          const TissueOptions& tissue_options, const ReferenceOptions& options,
                          Journal& journal) {
  check_ranges(options);
  Tissue tissue = lay_out_tissue(dataset, tissue_options, journal);
  reconcile_samples(tissue, dataset, journal);
  const auto stage = journal.stage("reference");
  return fit_reference(dataset, tissue, labels, tissue_options, options);
}

Reference reference_of(const Dataset& dataset, const DomainResult& result,
                       const TissueOptions& tissue) {
  if (result.reference) return *result.reference;
  Journal unheard;
  Reference reference = result.layout
                            ? fit_reference(dataset, *result.layout, result.domains, tissue, {})
                            : build_reference(dataset, result.domains, tissue, {}, unheard);
  reference.colors = chosen_colors(result);
  if (result.encoder && result.encoder_input) {
    reference.encoder = *result.encoder;
    reference.encoder_input = *result.encoder_input;
  }
  return reference;
}

}  // namespace parcella
