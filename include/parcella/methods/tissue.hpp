#pragma once

#include <vector>

#include "parcella/core/extent.hpp"
#include "parcella/core/options.hpp"
#include "parcella/features/features.hpp"
#include "parcella/features/missing.hpp"
#include "parcella/graph/spatial.hpp"

namespace parcella {

/// The settings that every method shares.
struct TissueOptions {
  FeatureOptions features;
  SpatialOptions spatial;
  Seed seed = kDefaultSeed;
  /// For `require_room`: the bytes a cell by which the method needs more than `partition`.
  std::size_t extra_bytes = 0;
};

OptionTable options_of(TissueOptions& options);

/// What a method works on. Its nodes are the cells with a measurement, sample by sample along a
/// space-filling curve: neighbours are close in memory, and the input's row order does not matter.
struct Tissue {
  std::size_t input_size = 0;  ///< The dataset's cells, including those left out.
  std::vector<Index> cells;    ///< The dataset's row of each node.
  Categorical samples;
  /// The samples, or the pieces of tissue on their slides. Levels are their samples' names.
  Categorical batches;
  std::vector<Index>
      tiles;  ///< Per node its tile or field of view, or -1. Empty if there are none.
  Matrix<double> coordinates;
  SpatialGraph spatial;
  ValueKind kind = ValueKind::automatic;
  Measurements measured;  ///< What features, references and extensions are made from.
  PerSample missing;      ///< The features that each sample is known to lack.
  Matrix<float> features;
  FeatureModel feature_model;
  /// Of cell types only. `features` then has each neighbourhood's mix, in which neighbours are
  /// alike by construction.
  Matrix<float> own_types;

  std::size_t size() const { return cells.size(); }
};

/// Throws InputError if a method on a matrix of that size would be killed for want of memory.
void require_room(const Extent& matrix, const TissueOptions& options);

/// Everything but the features. Throws InputError for samples that lie on top of each other under
/// one name, and for a tissue without a single spatial edge.
Tissue lay_out_tissue(const Dataset& dataset, const TissueOptions& options, Journal& journal);

/// Finds the features that some samples lack by the evidence of the others, and fills them in or
/// leaves them out. An extension labels each sample alone, and so does without.
void reconcile_samples(Tissue& tissue, const Dataset& dataset, Journal& journal);

/// Warns of `tissue.missing`, with `outcome` as the end of the sentence.
void report_missing(const Tissue& tissue, const Dataset& dataset, std::string_view outcome,
                    Journal& journal);

Tissue prepare_tissue(const Dataset& dataset, const TissueOptions& options, Journal& journal);

/// Values per node as values per input cell, with `missing` for the cells left out.
template <class T>
std::vector<T> to_input_order(const Tissue& tissue, const std::vector<T>& values, T missing) {
  std::vector<T> result(tissue.input_size, missing);
  for (std::size_t node = 0; node < tissue.size(); ++node) {
    result[tissue.cells[node]] = values[node];
  }
  return result;
}

/// Rows of zeros for the cells left out.
Matrix<float> to_input_order(const Tissue& tissue, const Matrix<float>& values);

}  // namespace parcella
