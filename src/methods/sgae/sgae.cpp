#include "parcella/methods/sgae.hpp"

#include "methods/domain_count.hpp"
#include "methods/plain_components.hpp"
#include "methods/sgae/encoder.hpp"
#include "methods/sgae/labels.hpp"
#include "methods/sgae/plan.hpp"
#include "methods/sgae/training.hpp"
#include "parcella/cluster/cleanup.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

using namespace autoencoder;

std::vector<std::size_t> plan_counts(const Tissue& tissue, const SgaeOptions& options, Seed seed,
                                     DomainResult& result, Journal& journal) {
  if (!options.n_domains.empty()) return {options.n_domains.begin(), options.n_domains.end()};
  if (options.aim == Aim::domains)
    return {choose_domain_count(plain_field(tissue), seed, result, journal)};
  const auto stage = journal.stage("number of cell types");
  const std::size_t count = count_communities(tissue.features, seed);
  record_chosen_count(count, journal);
  return {count};
}

Table loss_table(const std::vector<Loss>& losses, std::size_t pretraining_steps) {
  Categorical phase{std::vector<Index>(losses.size(), 1), {"pretraining", "guidance"}};
  std::fill_n(phase.codes.begin(), pretraining_steps, 0);
  std::vector<std::int64_t> steps;
  while (steps.size() < losses.size()) steps.push_back(std::ssize(steps) + 1);
  Table table;
  table.set("step", std::move(steps));
  table.set("phase", std::move(phase));
  for (const auto& [name, term] : {std::pair{"total", &Loss::total},
                                   {"reconstruction", &Loss::reconstruction},
                                   {"adjacency", &Loss::adjacency},
                                   {"cell_redundancy", &Loss::cell_redundancy},
                                   {"feature_redundancy", &Loss::feature_redundancy},
                                   {"guidance", &Loss::guidance}}) {
    std::vector<double> column;
    column.reserve(losses.size());
    for (const Loss& loss : losses) column.push_back(loss.*term);
    table.set(name, std::move(column));
  }
  return table;
}

/// A trained network, and what it makes of the tissue.
struct Fit {
  Trained trained;
  Matrix<float> embedding;
  std::vector<Index> labels;
};

class Fitter {
 public:
  Fitter(const Matrix<float>& features, const Graph& spatial, const SgaeOptions& options,
         const Plan& plan, Seed seed, Journal& journal)
      : recipe_(plan.recipe),
        labelling_{clustering_of(options), options.aim, spatial, plan.reach},
        seed_(seed),
        journal_(journal) {
    const auto stage = journal.stage("network input");
    input_ = fit_transform(transform_, features, spatial, plan.input, seed);
  }

  Fit pretrain() const {
    return train_from(initial_weights(input_.features.cols(), recipe_, seed_), "pretraining",
                      recipe_.steps, Random(seed_, 1)());
  }

  /// Clusters the embedding, lets those clusters guide more training, and clusters it again.
  Fit guide(const Fit& pretrained, std::size_t count) const {
    Fit fit = labelled(pretrained, count);
    if (count == 1 || recipe_.guided_steps == 0 || recipe_.guidance_weight == 0) return fit;
    Weights start = pretrained.trained.weights;
    start.centers = group_means(fit.embedding, fit.labels, count);
    fit = train_from(start, "guidance", recipe_.guided_steps, Random(seed_, 2)());
    fit.trained.losses.insert(fit.trained.losses.begin(), pretrained.trained.losses.begin(),
                              pretrained.trained.losses.end());
    return labelled(std::move(fit), count);
  }

  EncoderParts parts(const Trained& trained) const {
    EncoderParts parts{transform_, trained.weights.encoder, recipe_.views};
    parts.views.floor = trained.floor;
    return parts;
  }

 private:
  Fit train_from(const Weights& start, const std::string& phase, int steps, Seed seed) const {
    Fit fit;
    fit.trained = train(operations_, input_, start, recipe_, steps, seed, journal_.stage(phase));
    const auto stage = journal_.stage("embedding");
    const EncoderParts encoder = parts(fit.trained);
    fit.embedding = encode(operations_, input_, encoder.layers, encoder.views);
    for (const float value : fit.embedding.flat()) require_finite(value, recipe_);
    return fit;
  }

  Fit labelled(Fit fit, std::size_t count) const {
    const auto stage = journal_.stage("clustering");
    fit.labels = cluster(fit.embedding, count, labelling_, seed_);
    return fit;
  }

  const Operations& operations_ = cpu_operations();
  Recipe recipe_;
  Labelling labelling_;
  Seed seed_;
  Journal& journal_;
  InputTransform transform_;
  Input input_;
};

/// All but the domains themselves. The labels are numbered as the domains will be.
void describe_fit(DomainResult& result, const Tissue& tissue, const Fit& fit,
                  std::size_t pretraining_steps, Journal& journal) {
  const Matrix<float> probabilities = soft_assignments(fit.embedding, fit.labels);
  std::vector<float> confidence(tissue.size());
  for (std::size_t node = 0; node < tissue.size(); ++node) {
    confidence[node] = probabilities(node, fit.labels[node]);
  }
  result.confidence = to_input_order(tissue, confidence, 0.0F);
  result.embeddings["X_sgae"] = to_input_order(tissue, fit.embedding);
  result.embeddings["sgae_probabilities"] = to_input_order(tissue, probabilities);

  const std::vector<Loss>& losses = fit.trained.losses;
  result.tables["training_loss"] = loss_table(losses, pretraining_steps);
  const double rank = effective_rank(fit.embedding);
  journal.record("pretraining_steps", pretraining_steps);
  journal.record("guided_steps", losses.size() - pretraining_steps);
  if (!losses.empty()) journal.record("loss", losses.back().total);
  journal.record("effective_rank", rank,
                 fmt::format("Embedding: effective rank {:.1f} of {} after {} steps", rank,
                             fit.embedding.cols(), losses.size()));
}

}  // namespace

DomainResult sgae(const Dataset& dataset, const TissueOptions& shared, const SgaeOptions& options,
                  Journal& journal) {
  check_options(options);
  const TissueOptions settings = plan_tissue(shared, options);
  const Tissue tissue = options.variant == Variant::paper
                            ? prepare_with_plain_components(dataset, settings, journal)
                            : prepare_tissue(dataset, settings, journal);
  const Seed seed = settings.seed;
  check_domain_counts(options.n_domains, tissue);
  DomainResult result{.method = "sgae"};
  const auto counts = plan_counts(tissue, options, seed, result, journal);
  const std::optional<Graph> nearest = plan_graph(tissue, dataset, settings, options);
  const Graph& graph = nearest ? *nearest : tissue.spatial.graph;
  const Fitter fitter(tissue.features, graph, options, plan_model(tissue, options, seed, journal),
                      seed, journal);
  const Fit pretrained = fitter.pretrain();
  std::vector<std::vector<Index>> labellings;
  for (const std::size_t count : counts) {
    Fit fit = fitter.guide(pretrained, count);
    if (options.refine) smooth_labels(graph, fit.labels);
    number_by_size(fit.labels);
    if (labellings.empty()) {
      describe_fit(result, tissue, fit, pretrained.trained.losses.size(), journal);
      result.encoder = std::make_shared<Encoder>(pack(fitter.parts(fit.trained)));
      result.encoder_input = std::make_shared<FeatureModel>(tissue.feature_model);
    }
    labellings.push_back(std::move(fit.labels));
  }
  set_domains(result, tissue, labellings);
  return result;
}

}  // namespace parcella
