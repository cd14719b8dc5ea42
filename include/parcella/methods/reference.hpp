#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "parcella/core/options.hpp"
#include "parcella/features/model.hpp"
#include "parcella/methods/encoder.hpp"
#include "parcella/methods/result.hpp"
#include "parcella/methods/tissue.hpp"

namespace parcella {

/// Rows that stand for domains.
struct LabeledRows {
  Matrix<float> rows;
  std::vector<Index> domains;

  bool operator==(const LabeledRows&) const = default;
};

/// A multinomial logistic regression that returns the reference's own labels where a discriminant
/// cannot. Its classes are the domains that it was trained on, and outlast merging and dropping.
struct Classifier {
  /// A cell alone, with its neighbours, and smoothed evenly and along layers.
  static constexpr std::size_t kViews = 4;

  std::vector<Index> domains;  ///< Per class; kUnassigned if its domain was dropped.
  Matrix<float> means;         ///< Classes × components, which a sample's shift is measured from.
  std::vector<float> centers;  ///< Per component, to standardise the inputs.
  std::vector<float> weights;
  int rounds = 1;              ///< The scale of the smoothing.
  Matrix<float> coefficients;  ///< (Views · components + 1) × classes, the intercepts last.
  double misfit = 0;           ///< How far from `means` those of its worst training sample lay.

  bool operator==(const Classifier&) const = default;
};

/// All that is needed to label new samples. Its size does not depend on the cohort's.
struct Reference {
  std::vector<std::string> domains;
  std::vector<double> cells;  ///< Per domain, how many cells it was learnt from.
  FeatureModel model;
  /// Features × components: each weighted feature's regression on the components. It tells how the
  /// components look to a query that lacks some features.
  Matrix<float> patterns;
  Matrix<float> profiles;  ///< Domains × features: means of the centred and weighted features.
  /// Cells drawn at random: their components, and the means of those over two neighbourhoods.
  LabeledRows exemplars;
  LabeledRows pseudo_nodes;  ///< The SCGP paper's, as components.
  double batch_spread = 0;   ///< The root mean square of the samples' shifts, as in `profiles`.
  std::optional<Classifier> classifier;
  /// Of a reference made from an SGAE result.
  std::optional<Encoder> encoder;
  FeatureModel encoder_input;
  /// "#rrggbb" by domain. Empty until a user has edited the domains; see `colors_of`.
  std::map<std::string, std::string> colors;

  bool operator==(const Reference&) const = default;
};

/// `selection` takes the cells nearest to a domain's median; `sampling` draws from its Gaussian.
enum class PseudoNodes { selection, sampling };
inline std::vector<std::string> choices(PseudoNodes /*tag*/) {
  return {"selection", "sampling"};
}

struct ReferenceOptions {
  PseudoNodes pseudo_nodes = PseudoNodes::selection;
  int pseudo_node_count = 100;  ///< Per domain.
};

OptionTable options_of(ReferenceOptions& options);

/// `labels` has one entry per input cell. Cells without a label only serve as neighbours.
Reference build_reference(const Dataset& dataset, const Categorical& labels,
                          const TissueOptions& tissue, const ReferenceOptions& options,
                          Journal& journal);

/// The reference that a run which gave `result` passes on.
Reference reference_of(const Dataset& dataset, const DomainResult& result,
                       const TissueOptions& tissue);

/// Renames domains from old names to new ones; those that end up with one name are merged. Then
/// drops the domains of the old names in `drop`. Each domain keeps its colour.
Reference edit_reference(const Reference& reference,
                         const std::map<std::string, std::string>& rename,
                         const std::vector<std::string>& drop);

}  // namespace parcella
