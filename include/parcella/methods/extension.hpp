#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "parcella/core/options.hpp"
#include "parcella/methods/reference.hpp"
#include "parcella/methods/scgp.hpp"

namespace parcella {

struct ExtensionOptions {
  std::shared_ptr<const Reference> reference;
  /// `adaptive` fits the reference's discriminant to each sample. `paper` is SCGP-Extension as
  /// published (Wu et al., Cell Reports Methods 2024): Leiden around fixed pseudo-nodes.
  Variant variant = Variant::adaptive;
  bool novel = true;  ///< Without it, every cell gets a reference domain.
  /// Adaptive: the share of known tissue that may be called novel. More finds fainter novelty.
  double false_novelty = 0.01;
  /// Adaptive: multiplies the distance from which `false_novelty` calls a region novel.
  double novelty_threshold = 1;
  int neighbors = 2;                 ///< Paper: k, feature edges within a sample.
  int reference_neighbors = 3;       ///< Paper: k′, edges from a cell to pseudo-nodes.
  double ratio = 0.3;                ///< Paper: r, the share of those edges that is kept.
  std::optional<double> resolution;  ///< Paper: γ. By default it follows the sample's cells.
};

OptionTable options_of(ExtensionOptions& options);
/// Throws InputError for a setting out of range, or if there is no reference.
void check_options(const ExtensionOptions& options);

/// What one sample has that the reference lacks. Vectors run over the reference's features, as in
/// Reference::profiles.
struct Discovery {
  std::string sample;
  double cells = 0;
  std::vector<float> profile;
  std::vector<float> residual;  ///< The part of the profile that no mix of known domains explains.
  Matrix<float> exemplars;      ///< As in Reference::exemplars.
  /// For a reference whose components do not span all features: the residual's direction at the
  /// three scales, on the exemplars and on cells of known domains, less each group's mean.
  Matrix<float> along;
  Matrix<float> background;
};

/// One label per input cell, before the discoveries are matched across samples. Labels from the
/// number of reference domains on stand for the discoveries, in order.
struct Extension {
  std::vector<Index> labels;
  std::vector<float> confidence;
  std::vector<Discovery> discoveries;
  Matrix<float> embedding;               ///< From the reference's encoder, if it has one.
  std::shared_ptr<const Tissue> layout;  ///< As in DomainResult.
};

/// Labels each sample on its own, so that no sample's result depends on another.
Extension extend_samples(const Dataset& dataset, const TissueOptions& tissue,
                         const ExtensionOptions& options, Journal& journal);

struct NovelDomains {
  std::vector<std::string> names;  ///< Per discovery: "novel_1", ... by falling size.
  Table table;          ///< domain, cells, samples, nearest_domain, distance, higher, lower.
  Reference reference;  ///< The old one with the largest novel domains added.
};

/// Gives the discovery at a position, so that a cohort's need not all be in memory.
using LoadDiscovery = std::function<Discovery(std::size_t)>;

/// Joins those of `count` discoveries that depart from the reference in the same direction.
NovelDomains match_discoveries(const Reference& reference, std::size_t count,
                               const LoadDiscovery& load, Journal& journal);

/// `names` has one entry per discovery of `extension`.
DomainResult name_extension(Extension extension, const Reference& reference,
                            const std::vector<std::string>& names);

/// The three steps above.
DomainResult extend(const Dataset& dataset, const TissueOptions& tissue,
                    const ExtensionOptions& options, Journal& journal);

}  // namespace parcella
