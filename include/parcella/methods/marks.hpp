#pragma once

#include <map>
#include <string>
#include <vector>

#include "parcella/analysis/shapes.hpp"
#include "parcella/core/journal.hpp"

namespace parcella {

/// Names, each with what it maps to: a domain's new name, or its colour as "#rrggbb".
using NameMap = std::map<std::string, std::string>;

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

/// Per cell, the domain of the last mark on it, or kUnassigned. Warns of marks that touch no cell.
/// Throws InputError if none does, and for a sample or an id that the dataset lacks.
Categorical marked_cells(const Dataset& dataset, std::span<const Mark> marks, Journal& journal);

}  // namespace parcella
