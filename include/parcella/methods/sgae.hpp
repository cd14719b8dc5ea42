#pragma once

#include <optional>
#include <string>
#include <vector>

#include "parcella/core/journal.hpp"
#include "parcella/core/options.hpp"
#include "parcella/methods/result.hpp"
#include "parcella/methods/sgae_model.hpp"
#include "parcella/methods/tissue.hpp"
#include "parcella/methods/variant.hpp"

namespace parcella {

/// For `TissueOptions::extra_bytes`, as measured on a million cells.
inline constexpr std::size_t kSgaeExtraBytes = 330;

/// What the groups should be.
enum class Aim { domains, cell_types };
inline std::vector<std::string> choices(Aim /*tag*/) {
  return {"domains", "cell-types"};
}

/// How the embedding becomes labels.
enum class Clustering { automatic, mixture, kmeans, leiden };
inline std::vector<std::string> choices(Clustering /*tag*/) {
  return {"auto", "mixture", "kmeans", "leiden"};
}

/// The Siamese graph autoencoder (Cao et al., GigaScience 2024).
struct SgaeOptions {
  /// Exact counts; chosen from the data if there is none. They share the pretraining, and each is
  /// then guided on its own, so its labels are those of a run with that count alone.
  std::vector<int> n_domains;
  Variant variant = Variant::adaptive;
  Aim aim = Aim::domains;
  Clustering clustering = Clustering::automatic;
  bool refine = false;  ///< Whether a cell follows the majority of its spatial neighbours.

  /// How far the encoder looks, in rounds of diffusion. For domains it is chosen from the data;
  /// for cell types, and in the paper, it is one convolution.
  std::optional<double> reach;
  /// Whether domains are sought in what neighbours share. If not, no cells are hidden by default.
  bool spatial_factors = true;
  /// The weight of an edge between two pre-clusters: 1 by default, and 0 (cut) in the paper.
  std::optional<double> cross_weight;
  /// 32 by default. For the paper, as many as Leiden finds.
  std::optional<int> preclusters;

  SgaeModelOptions model;
};

OptionTable options_of(SgaeOptions& options);
/// Throws InputError for a setting out of range, or for settings that conflict.
void check_options(const SgaeOptions& options);
/// Never automatic: that stands for the mixture, or for the paper's k-means.
Clustering clustering_of(const SgaeOptions& options);

/// Beside the domains, the result has the embeddings "X_sgae" and "sgae_probabilities" (a column
/// per domain) and the encoder, all for the first count, and the table "training_loss".
DomainResult sgae(const Dataset& dataset, const TissueOptions& shared, const SgaeOptions& options,
                  Journal& journal);

}  // namespace parcella
