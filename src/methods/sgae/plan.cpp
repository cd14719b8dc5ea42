#include "methods/sgae/plan.hpp"

#include <cmath>

#include "methods/sgae/labels.hpp"
#include "methods/sgae/tuning.hpp"
#include "parcella/core/names.hpp"
#include "parcella/features/scale.hpp"

namespace parcella::autoencoder {
namespace {

/// Our defaults, where they are not the paper's.
Plan own_plan(Aim aim) {
  return {.input = {.standardizes = true,
                    .joins_alike = aim == Aim::cell_types,
                    .cross_weight = 1,
                    .preclusters = 32},
          .recipe = {.hidden = {64},
                     .latent = 16,
                     .mirrors_encoder = false,
                     .views = {.normalization = {.keeps_means = true},
                               .convolves_hidden = false,
                               .teleport = 0},
                     .masked_share = aim == Aim::domains ? 0.4 : 0,
                     .adjacency_weight = 0,
                     .cell_redundancy_weight = 0,
                     .feature_redundancy_weight = 0,
                     .learning_rate = 5e-3,
                     .weight_decay = 1,
                     .guided_steps = 0}};
}

double choose_reach(const Tissue& tissue, const SgaeOptions& options) {
  if (options.reach) return *options.reach;
  if (options.variant == Variant::paper || options.aim == Aim::cell_types) {
    return 1 / kTuning.convolutions_per_round;
  }
  const Graph& graph = tissue.spatial.graph;
  return choose_scale(spatial_factors(tissue.features, graph, CellLength::unit), graph);
}

/// A whole number of convolutions, each weakened so that together they reach just so far.
void set_reach(ViewSettings& views, double reach) {
  const double convolutions = kTuning.convolutions_per_round * reach;
  views.pruned_rounds = std::max(1, static_cast<int>(std::ceil(convolutions)));
  views.normalization.mixing = static_cast<float>(convolutions / views.pruned_rounds);
}

void take_model_options(Recipe& recipe, const SgaeModelOptions& given, Journal& journal) {
  const auto take = [&](const char* name, auto& setting, const auto& option) {
    setting = option.value_or(setting);
    journal.record(name, setting);
  };
  if (!given.hidden.empty()) recipe.hidden = given.hidden;
  journal.record("hidden", std::vector<double>(recipe.hidden.begin(), recipe.hidden.end()));
  take("latent", recipe.latent, given.latent);
  take("masked_share", recipe.masked_share, given.masked_share);
  take("teleport", recipe.views.teleport, given.teleport);
  take("diffusion_rounds", recipe.views.diffusion_rounds, given.diffusion_rounds);
  take("adjacency_weight", recipe.adjacency_weight, given.adjacency_weight);
  take("cell_redundancy_weight", recipe.cell_redundancy_weight, given.cell_redundancy_weight);
  take("feature_redundancy_weight", recipe.feature_redundancy_weight,
       given.feature_redundancy_weight);
  take("learning_rate", recipe.learning_rate, given.learning_rate);
  take("weight_decay", recipe.weight_decay, given.weight_decay);
  recipe.guided_steps = given.guided_steps.value_or(recipe.guided_steps);
  recipe.noise = given.noise;
  recipe.views.edge_removal = given.edge_removal;
  recipe.reconstruction_weight = given.reconstruction_weight;
  recipe.guidance_weight = given.guidance_weight;
  recipe.steps = given.steps.value_or(recipe.steps);
  recipe.tolerance = given.tolerance;
  recipe.batch_cells = given.batch_cells;
}

}  // namespace

TissueOptions plan_tissue(TissueOptions shared, const SgaeOptions& options) {
  shared.extra_bytes = kSgaeExtraBytes;
  if (options.variant != Variant::paper) return shared;
  FeatureOptions& features = shared.features;
  if (features.variable_genes == FeatureOptions().variable_genes) {
    features.variable_genes = kTuning.paper_genes;
  }
  if (features.batch_correction == BatchCorrection::automatic && features.batch_key.empty()) {
    features.batch_correction = BatchCorrection::off;
  }
  return shared;
}

std::optional<Graph> plan_graph(const Tissue& tissue, const Dataset& dataset,
                                const TissueOptions& shared, const SgaeOptions& options) {
  SpatialOptions spatial = shared.spatial;
  if (options.variant != Variant::paper || spatial.layout != Layout::automatic) return {};
  spatial.layout = Layout::volume;  // Six nearest neighbours, on any number of axes.
  Journal unread;
  return spatial_graph(tissue.coordinates, tissue.samples, dataset.um_per_unit, spatial, unread)
      .graph;
}

Plan plan_model(const Tissue& tissue, const SgaeOptions& options, Seed seed, Journal& journal) {
  const auto stage = journal.stage("reach");
  const bool is_paper = options.variant == Variant::paper;
  Plan plan = is_paper ? Plan() : own_plan(options.aim);
  plan.reach = choose_reach(tissue, options);
  journal.record("reach", plan.reach,
                 fmt::format("Reach: {} of diffusion (`reach`)", counted(plan.reach, "round")));
  ViewSettings& views = plan.recipe.views;
  set_reach(views, plan.reach);
  if (!is_paper) views.diffusion_rounds = kTuning.second_view_factor * views.pruned_rounds;
  // Without neighbours, nothing could predict a hidden cell.
  if (plan.reach == 0 || !options.spatial_factors) plan.recipe.masked_share = 0;
  take_model_options(plan.recipe, options.model, journal);

  InputSettings& input = plan.input;
  input.cross_weight = options.cross_weight.value_or(input.cross_weight);
  journal.record("cross_weight", input.cross_weight);
  if (input.cross_weight == 1) return plan;
  if (options.preclusters) {
    input.preclusters = *options.preclusters;
  } else if (is_paper) {
    input.preclusters = count_communities(tissue.features, seed);
  }
  journal.record("preclusters", input.preclusters);
  return plan;
}

}  // namespace parcella::autoencoder
