#pragma once

#include <functional>

#include "parcella/methods/tissue.hpp"

namespace parcella {

/// Gives each of the dataset's rows a group, numbered from 0 without gaps. Gives nothing where
/// there would be more than `most` groups.
using Grouping = std::function<std::vector<Index>(std::span<const Index> rows, std::size_t most)>;

/// The groups that agree in both.
Grouping crossed(Grouping first, Grouping second);

/// How groups of cells lie with respect to each other.
enum class Arrangement {
  apart,     ///< No group touches another.
  tiled,     ///< They meet along their borders, as fields of view and domains do.
  mingled,   ///< They share an area, as cell types and stacked sections do.
  unjudged,  ///< There are too few cells, or z has them in planes.
};

/// Cells in one coordinate system, which may be several sections on top of each other.
///
/// Cell types share an area as stacked sections do. But the cells of one section take up room, so
/// the closest pairs in a stack are of different sections, whereas they are no less often of one
/// type than other pairs are. Nothing here depends on the order of the rows.
class Overlay {
 public:
  Overlay(const Dataset& dataset, std::span<const Index> rows);

  struct Evidence {
    std::size_t groups = 0;
    double strength = 0;  ///< Above 0 if the groups are stacked sections; a log-likelihood ratio.
    bool are_unmixed = false;   ///< Close cells are of one group more often than by chance.
    bool are_separate = false;  ///< Nearly all are.
    bool are_areas = false;     ///< Most are, and the groups are no lines or points.
  };
  /// Where cells take up no room, as in a projection, sections are known by neighbours that are
  /// alike only within a group, or because the caller has other grounds to `expect` them.
  Evidence weigh(const Grouping& grouping, bool expect = false) const;

  /// Mean products of the cells' values. All are 0 where the dataset has none.
  struct Likeness {
    double within = 0;               ///< Of neighbours in one group, less the groups' means.
    double across = 0;               ///< The same of neighbours in different groups.
    double between = 0;              ///< The variance of the groups' means.
    bool is_greater_within = false;  ///< Beyond chance.
  };
  Likeness likeness(const Grouping& grouping) const;

  Arrangement arrange(const Grouping& grouping) const;

  /// Whether most cells share a position, and those at one are less alike than those at
  /// neighbouring positions.
  bool has_unrelated_cells_at_one_position() const;

 private:
  struct Pair {
    Index first;  ///< Positions in `probe_`.
    Index second;
    float length;
  };

  double squared_distance(Index a, Index b) const;
  void find_close_pairs();
  std::vector<double> chance_of_own_group(const std::vector<Index>& groups,
                                          std::size_t count) const;
  bool are_lines(const std::vector<Index>& groups, std::size_t count) const;
  bool pass_through_each_other(const std::vector<Index>& groups, std::size_t pairs) const;
  bool are_shifted_grids(const std::vector<Index>& groups, std::size_t pairs) const;
  bool are_alike_only_within(const Grouping& grouping, const std::vector<Index>& groups,
                             double own_share) const;
  double touching_cells(const std::vector<Index>& groups, double spacing) const;
  const Matrix<float>& profiles() const;

  const Dataset& dataset_;
  bool has_planes_ = false;  ///< Serial sections with a z each. Only cells of one plane are paired.
  std::vector<Index> rows_;  ///< Along a space-filling curve.
  std::vector<Index> probe_;  ///< All of `rows_`, or evenly spaced stretches of them.
  /// Each of `prefixes_` counts so many of the shortest pairs, which come first. Descending.
  std::vector<Pair> pairs_;
  std::vector<std::size_t> prefixes_;
  mutable Matrix<float> profiles_;
};

/// Throws InputError if a sample's rows are those of several sections that no column told apart.
void refuse_stacked_sections(const Dataset& dataset, const Tissue& tissue);

}  // namespace parcella
