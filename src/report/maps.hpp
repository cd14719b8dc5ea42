#pragma once

#include "analysis/bounds.hpp"
#include "parcella/methods/result.hpp"
#include "parcella/report/figures.hpp"

namespace parcella {

/// The steps of a colour scale. The eye tells no more apart, and fewer compress better.
inline constexpr int kShades = 32;

struct SampleMap {
  std::size_t begin = 0;  ///< Its cells in each channel.
  std::size_t end = 0;
  std::array<Interval, 3> bounds;
  double step = 1;  ///< Coordinate units per step of the channels x and y.
  double spacing = 1;
};

/// One value per shown cell, sample by sample: deflated, and then in base 64.
struct Channel {
  std::string id;
  std::string text;
};

struct Maps {
  std::vector<SampleMap> samples;
  /// x, y and domain (from 1; 0 for none) in 16 bits; z, confidence and feature-0, ... in 8.
  std::vector<Channel> channels;
  std::vector<Index> features;
  std::vector<ColorRange> ranges;
};

/// Packs at most `most_cells` cells, and as many of `features` as the page has room for.
Maps pack_maps(const Dataset& dataset, const DomainResult& result, ValueKind kind,
               std::vector<Index> features, std::size_t most_cells);

}  // namespace parcella
