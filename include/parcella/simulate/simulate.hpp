#pragma once

#include <optional>
#include <string>
#include <vector>

#include "parcella/core/dataset.hpp"
#include "parcella/core/options.hpp"
#include "parcella/core/random.hpp"
#include "parcella/graph/spatial.hpp"

namespace parcella {

enum class Pattern {
  blobs,
  layers,
  thin_layers,  ///< Every second layer is about three cells thick.
  rings,
};
inline std::vector<std::string> choices(Pattern /*tag*/) {
  return {"blobs", "layers", "thin-layers", "rings"};
}

enum class Measurement { intensities, counts };
inline std::vector<std::string> choices(Measurement /*tag*/) {
  return {"intensities", "counts"};
}

struct SimulationOptions {
  int samples = 6;   ///< The first half, rounded up, are "control" and the others "disease".
  int cells = 2000;  ///< Per sample.
  int domains = 5;   ///< Rare ones included. With 1 the tissue is uniform.
  Pattern pattern = Pattern::blobs;
  int patches = 2;       ///< Blobs per domain and sample.
  double imbalance = 1;  ///< The share of the first domain over that of the last common one.
  int rare = 0;          ///< The last domains are islands: three each, 3% of the cells together.
  bool absent = false;   ///< Whether the control samples lack the last domain.
  /// A spot of the two grids holds five cells. `volume` gives cells in 3D.
  Layout layout = Layout::cells;

  Measurement values = Measurement::intensities;
  std::optional<int> features;  ///< By default 30 intensities or 200 genes.
  double depth = 200;           ///< The median count per cell or spot.
  double purity = 0.6;          ///< The share of a domain's cells that are of its own type.
  double noise = 1;             ///< Scales the variation among cells of one type and domain.
  double batch_effect = 0.1;    ///< The deviation of the log of each feature's gain per sample.
  /// In disease, the first domain's size and the first feature in it grow by 1 + effect.
  double effect = 0.5;
  Seed seed = kDefaultSeed;
};

OptionTable options_of(SimulationOptions& options);

/// A cohort in µm with the annotations "truth" ("region_1", ...), "cell_type" and "condition". A
/// domain is a mix of its own cell type, the next domain's and three that all share, and it shifts
/// its cells' expression a little. Throws InputError for settings out of range.
Dataset simulate(const SimulationOptions& options = {});

}  // namespace parcella
