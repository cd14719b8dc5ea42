#pragma once

#include <optional>
#include <span>
#include <vector>

#include "parcella/core/graph.hpp"
#include "parcella/core/random.hpp"

namespace parcella {

enum class Objective {
  potts,       ///< Σ w(inside edges) − γ · Σ n(n − 1)/2, the constant Potts model.
  modularity,  ///< With resolution γ, as in Reichardt and Bornholdt's model.
};

struct LeidenOptions {
  Objective objective = Objective::potts;
  double resolution = 1;  ///< γ.
  /// By default from 4 on small graphs to 1 on large ones, where more gain next to nothing.
  std::optional<int> iterations;
  Seed seed = kDefaultSeed;
  /// A label per node to start from. Empty, or a negative label, starts a node alone.
  std::span<const Index> start;
  /// Per node, whether it keeps its start label. Two labels that hold fixed nodes never merge.
  std::span<const std::uint8_t> fixed;
};

struct LeidenResult {
  /// Labels that hold fixed nodes keep their number. The others follow them, by falling size.
  std::vector<Index> labels;
  double quality = 0;
};

/// The Leiden algorithm (Traag, Waltman and van Eck 2019).
LeidenResult leiden(const Graph& graph, const LeidenOptions& options);

double partition_quality(const Graph& graph, std::span<const Index> labels, Objective objective,
                         double resolution);

}  // namespace parcella
