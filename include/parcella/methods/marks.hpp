#pragma once

#include <string>
#include <vector>

#include "parcella/analysis/shapes.hpp"
#include "parcella/core/journal.hpp"
#include "parcella/methods/colors.hpp"

namespace parcella {

/// Some cells that the user gave to a domain. Positions are x and y in the dataset's coordinates.
struct Mark {
  std::string sample;  ///< May be empty if there is one sample, or if the ids tell.
  std::string domain;
  Names cell_ids;
  /// Each takes the cells within `radius` of it, and at least those that it passes over. A line of
  /// one position is a point, which takes the nearest cell.
  std::vector<Ring> lines;
  double radius = 0;
  std::vector<Polygon> polygons;  ///< Each takes the cells inside. Rings run either way round.
  /// As from QuPath: the positions are in the pixels of the sample's image, where that is known,
  /// and else in its input's own unit.
  bool is_in_pixels = false;
  std::string color;  ///< As "#rrggbb", for a domain that the mark adds.
  std::string file;   ///< The name of its file, which tells the sample where nothing else does.
};

/// All that a user did to a result. The parts apply in this order.
struct Marks {
  std::string level;  ///< Of the result's tree: "coarse", "fine" or a number of domains.
  /// From the names at that level to new ones, all at once. Domains that get one name are merged.
  NameMap rename;
  /// A later mark overrides an earlier one. Domains go by their new names; an old name that no
  /// domain has any more stands for its new one, and any other name adds a domain.
  std::vector<Mark> marks;
  NameMap colors;  ///< Named as in `marks`.
};

/// A mark for each domain and sample. `labels` has an entry per cell, and may be kUnassigned.
std::vector<Mark> to_marks(const Dataset& dataset, const Categorical& labels);

/// Per cell, the domain of the last mark on it, or kUnassigned. Warns of marks that touch no cell.
/// Throws InputError if none does, and for a sample or an id that the dataset lacks.
Categorical marked_cells(const Dataset& dataset, std::span<const Mark> marks, Journal& journal);

}  // namespace parcella
