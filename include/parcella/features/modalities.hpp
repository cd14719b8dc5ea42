#pragma once

#include <string>

#include "parcella/features/features.hpp"

namespace parcella {

/// A further measurement of the same cells, such as an embedding of the H&E image around each.
struct Modality {
  std::string embedding;  ///< Its name among the dataset's embeddings.
  double weight = 1;      ///< Its total variance over that of the main features.
};

/// From "NAME" or "NAME=WEIGHT", each with or without "obsm/" before it.
std::vector<Modality> parse_modalities(const Names& texts);

/// `features`, whose rows are the dataset's `cells`, with further columns for each modality. Those
/// are reduced and batch-corrected as `options` says.
Matrix<float> add_modalities(Matrix<float> features, const Dataset& dataset,
                             std::span<const Index> cells, std::span<const Modality> modalities,
                             const FeatureOptions& options, Seed seed);

}  // namespace parcella
