// The register tile that the matrix product and the neighbour search share. Highway compiles it
// once per instruction set, so it has Highway's toggling guard instead of `#pragma once`.
#if defined(PARCELLA_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PARCELLA_TILE_INL
#undef PARCELLA_TILE_INL
#else
#define PARCELLA_TILE_INL
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace parcella::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
constexpr std::size_t kLanes = hn::MaxLanes(Floats());
constexpr std::size_t kPanelWidth = 2 * kLanes;
/// Two accumulators a row, two vectors of the panel and a broadcast must fit 32 or 16 registers.
constexpr std::size_t kTileRows = kLanes == 16 ? 8 : 6;

/// sums += rows · panel, where a row's `depth` values lie `stride` apart.
template <std::size_t Rows, std::size_t Vectors>
HWY_INLINE void add_tile_product(const float* const (&rows)[Rows], std::size_t stride,
                                 const float* panel, std::size_t depth,
                                 hn::Vec<Floats> (&sums)[Rows][Vectors]) {
  const Floats tag;
  for (std::size_t k = 0; k < depth; ++k, panel += kPanelWidth) {
    hn::Vec<Floats> columns[Vectors];
    for (std::size_t v = 0; v < Vectors; ++v) columns[v] = hn::Load(tag, panel + v * kLanes);
    for (std::size_t row = 0; row < Rows; ++row) {
      const auto factor = hn::Set(tag, rows[row][k * stride]);
      for (std::size_t v = 0; v < Vectors; ++v) {
        sums[row][v] = hn::MulAdd(factor, columns[v], sums[row][v]);
      }
    }
  }
}

}  // namespace parcella::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
