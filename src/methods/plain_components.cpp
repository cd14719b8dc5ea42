#include "methods/plain_components.hpp"

#include "parcella/core/choice.hpp"
#include "parcella/core/chosen.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/genes.hpp"
#include "parcella/features/pca.hpp"
#include "parcella/features/value_kind.hpp"

namespace parcella {

Tissue prepare_with_plain_components(const Dataset& dataset, const TissueOptions& options,
                                     Journal& journal) {
  const FeatureOptions& settings = options.features;
  const ValueKind kind = resolve_kind(dataset, settings.normalize);
  const bool are_genes = kind == ValueKind::counts || kind == ValueKind::normalized;
  if (!are_genes || settings.batch_correction != BatchCorrection::off) {
    return prepare_tissue(dataset, options, journal);
  }
  Tissue tissue = lay_out_tissue(dataset, options, journal);
  const auto stage = journal.stage("features");
  reconcile_samples(tissue, dataset, journal);
  const Measurements& measured = tissue.measured;
  auto genes = detected_features(measured.values, tissue.cells, measured.features);
  std::vector<float> scales;
  if (kind == ValueKind::counts) {
    const auto totals = cell_totals(measured.values, tissue.cells, genes);
    scales = size_scales(totals, median(totals));
  }
  genes = take(genes,
               variable_features({measured, tissue.cells, genes, scales}, settings.variable_genes));
  const NormalizedRows rows(measured, tissue.cells, genes, std::move(scales));
  Pca pca = fit_pca(rows, settings.components, Weighting::none);
  journal.record(chosen::kBatchCorrection, name_of(BatchCorrection::off));
  journal.record(chosen::kFeaturesUsed, rows.cols());
  journal.record(chosen::kComponents, pca.loadings.cols());
  tissue.features = project(rows, pca.means, pca.loadings);

  FeatureModel& model = tissue.feature_model;
  model.kind = kind;
  name_features(model, dataset, genes);
  if (kind == ValueKind::counts) model.levels = rows.levels();
  model.centers = std::move(pca.means);
  model.weights.assign(genes.size(), 1);
  model.loadings = std::move(pca.loadings);
  return tissue;
}

}  // namespace parcella
