#pragma once

#include <optional>
#include <string>
#include <vector>

#include "parcella/core/dataset.hpp"
#include "parcella/core/graph.hpp"
#include "parcella/core/journal.hpp"
#include "parcella/core/random.hpp"
#include "parcella/features/model.hpp"

namespace parcella {

/// `on` shifts each batch as far as the cell states that it shares with the others call for, and
/// `automatic` does so unless the values are an embedding or cell types. `standardize` is the SCGP
/// paper's: each batch is scaled alone, which makes a core of pure tumour look average.
enum class BatchCorrection { automatic, on, off, standardize };
inline std::vector<std::string> choices(BatchCorrection /*tag*/) {
  return {"auto", "on", "off", "standardize"};
}

struct FeatureOptions {
  ValueKind normalize = ValueKind::automatic;
  std::vector<std::string> exclude;  ///< Feature names; `*` and `?` are wildcards.
  double min_counts = 1;             ///< For counts: cells with fewer are left unassigned.
  int variable_genes = 2000;
  int components = 50;    ///< Wider features are reduced to this many principal components.
  std::string batch_key;  ///< An annotation. By default each sample is a batch.
  BatchCorrection batch_correction = BatchCorrection::automatic;
  /// Whether batch correction also makes the contrast of intensities alike. `partition` sets it.
  bool equalizes_contrasts = false;
};

/// The dataset's features less the passive, excluded and technical ones, ascending. Throws
/// InputError if none is left, or for an exclusion that matches nothing.
std::vector<Index> active_features(const Dataset& dataset, ValueKind kind,
                                   const FeatureOptions& options);

struct Features {
  Matrix<float> values;  ///< Cells × features, ready for Euclidean distances.
  FeatureModel model;  ///< How they were made, less batch correction and the mixing of cell types.
};

/// `cells` lists the dataset's rows to use, in the order of the result and of `spatial`'s nodes.
/// `batches` has one code per node, and serves unless `options` names a column. `kind` is not
/// automatic.
Features make_features(const Dataset& dataset, const Measurements& measured,
                       std::span<const Index> cells, const Categorical& batches,
                       const Graph& spatial, ValueKind kind, const FeatureOptions& options,
                       Seed seed, Journal& journal);

/// Rows of a single type would put most edges at distance 0, so a cell is described by the types
/// around it. A little noise breaks the ties that remain.
Matrix<float> cell_type_mixes(const Graph& spatial, Matrix<float> one_hot, Seed seed);

}  // namespace parcella
