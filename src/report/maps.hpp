#pragma once

#include "analysis/bounds.hpp"
#include "parcella/methods/result.hpp"
#include "parcella/report/figures.hpp"

namespace parcella {

/// The steps of a colour scale. The eye tells no more apart, and fewer compress better.
inline constexpr int kShades = 32;
inline constexpr std::size_t kMostDomains = 5000;

/// The nearest whole number from 0 to `last`, for a `share` from 0 to 1.
inline int to_step(double share, int last) {
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): never negative, and lround is a slow call.
  return share > 0 ? static_cast<int>(std::min(share, 1.0) * last + 0.5) : 0;
}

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

std::string to_base64(std::string_view bytes);
std::string deflated(std::string_view bytes);

template <class Values>
std::string_view bytes_of(const Values& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(values[0])};
}

/// A channel's text.
template <class T>
std::string encode(const std::vector<T>& values) {
  return to_base64(deflated(bytes_of(values)));
}

/// All cells, or a subsample of `most_cells`, sample by sample.
std::vector<Index> shown_cells(const Dataset& dataset, std::size_t most_cells);

struct Maps {
  std::vector<Index> cells;
  std::vector<SampleMap> samples;
  /// x, y and domain (from 1; 0 for none) in 16 bits; z, confidence and feature-0, ... in 8.
  std::vector<Channel> channels;
  std::vector<Index> features;
  std::vector<ColorRange> ranges;
};

/// Packs at most `most_cells` cells, and as many of `features` as the page has room for beside that
/// many `annotations`.
Maps pack_maps(const Dataset& dataset, const DomainResult& result, ValueKind kind,
               std::vector<Index> features, std::size_t annotations, std::size_t most_cells);

}  // namespace parcella
