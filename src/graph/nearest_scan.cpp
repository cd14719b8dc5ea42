#include "graph/nearest_scan.hpp"

#include <bit>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "graph/nearest_scan.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "core/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace parcella::HWY_NAMESPACE {

HWY_INLINE std::uint32_t lanes_above(hn::Vec<Floats> values, float least) {
  std::uint8_t bytes[8] = {};
  hn::StoreMaskBits(Floats(), hn::Gt(values, hn::Set(Floats(), least)), bytes);
  return bytes[0] | static_cast<std::uint32_t>(bytes[1]) << 8;
}

/// Takes a panel's best points first, so that few have to be inserted.
HWY_NOINLINE void offer_panel(float* scores, const Index* rows, Index slot, Shortlists& lists) {
  const Floats tag;
  const std::size_t last = lists.scores.cols() - 1;
  float* best_scores = &lists.scores(slot, 0);
  Index* best_rows = &lists.rows(slot, 0);
  auto low = hn::Load(tag, scores);
  auto high = hn::Load(tag, scores + kLanes);
  while (true) {
    const auto top = hn::MaxOfLanes(tag, hn::Max(low, high));
    const float score = hn::GetLane(top);
    if (!(score > best_scores[last])) return;
    const auto in_low = hn::FindFirstTrue(tag, hn::Eq(low, top));
    const auto lane = in_low >= 0 ? in_low : hn::FindFirstTrue(tag, hn::Eq(high, top)) + kLanes;
    const auto taken = hn::Set(tag, static_cast<float>(lane));
    low = hn::IfThenElse(hn::Eq(hn::Iota(tag, 0), taken), hn::Set(tag, -INFINITY), low);
    high = hn::IfThenElse(hn::Eq(hn::Iota(tag, kLanes), taken), hn::Set(tag, -INFINITY), high);
    if (lists.skip_self && rows[lane] == lists.query_rows[slot]) continue;
    std::size_t place = last;
    for (; place > 0 && best_scores[place - 1] < score; --place) {
      best_scores[place] = best_scores[place - 1];
      best_rows[place] = best_rows[place - 1];
    }
    best_scores[place] = score;
    best_rows[place] = rows[lane];
    if (last == 0) return;
  }
}

template <std::size_t Rows>
std::size_t scan_tiles(const Matrix<float>& queries, std::span<const Index> slots, std::size_t at,
                       const PointBlock& block, Shortlists& lists) {
  const Floats tag;
  const std::size_t depth = queries.cols();
  for (; at + Rows <= slots.size(); at += Rows) {
    const float* query[Rows];
    const float* worst[Rows];
    for (std::size_t row = 0; row < Rows; ++row) {
      query[row] = queries.row(lists.query_rows[slots[at + row]]).data();
      worst[row] = &lists.scores.row(slots[at + row]).back();
    }
    for (std::size_t col = 0; col < block.rows.size(); col += kPanelWidth) {
      hn::Vec<Floats> sums[Rows][2];
      for (auto& pair : sums) {
        pair[0] = hn::LoadU(tag, &block.biases[col]);
        pair[1] = hn::LoadU(tag, &block.biases[col + kLanes]);
      }
      add_tile_product(query, 1, block.packed.panels() + col * depth, depth, sums);
      HWY_ALIGN float scores[Rows][kPanelWidth];
      std::uint32_t improved = 0;
#pragma GCC unroll 8
      for (std::size_t row = 0; row < Rows; ++row) {
        hn::Store(sums[row][0], tag, scores[row]);
        hn::Store(sums[row][1], tag, scores[row] + kLanes);
        const auto beats = hn::Gt(hn::Max(sums[row][0], sums[row][1]), hn::Set(tag, *worst[row]));
        improved |= static_cast<std::uint32_t>(!hn::AllFalse(tag, beats)) << row;
      }
      for (; improved != 0; improved &= improved - 1) {
        const int row = std::countr_zero(improved);
        offer_panel(scores[row], &block.rows[col], slots[at + row], lists);
      }
    }
  }
  return at;
}

void scan_slots(const Matrix<float>& queries, std::span<const Index> slots, const PointBlock& block,
                Shortlists& lists) {
  std::size_t at = scan_tiles<kTileRows>(queries, slots, 0, block, lists);
  at = scan_tiles<3>(queries, slots, at, block, lists);
  scan_tiles<1>(queries, slots, at, block, lists);
}

void visit_lanes(std::span<const float> products, const PointBlock& block, float least, Index slot,
                 std::vector<std::vector<Index>>& visitors) {
  const Floats tag;
  for (std::size_t col = 0; col < block.rows.size(); col += kLanes) {
    const auto scores = hn::Add(hn::LoadU(tag, &products[col]), hn::LoadU(tag, &block.biases[col]));
    for (auto lanes = lanes_above(scores, least); lanes != 0; lanes &= lanes - 1) {
      visitors[col + std::countr_zero(lanes)].push_back(slot);
    }
  }
}

}  // namespace parcella::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace parcella {

HWY_EXPORT(scan_slots);
HWY_EXPORT(visit_lanes);

PointBlock::PointBlock(const Matrix<float>& points, std::span<const Index> rows,
                       std::span<const double> origin)
    : rows(rows.begin(), rows.end()) {
  constexpr std::size_t kWidestPanel = 32;
  biases.assign((rows.size() + kWidestPanel - 1) / kWidestPanel * kWidestPanel, -INFINITY);
  Matrix<float> centered = take_rows(points, rows);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    double bias = 0;
    for (std::size_t j = 0; j < origin.size(); ++j) {
      const double value = centered(i, j) -= static_cast<float>(origin[j]);
      bias -= value * (value / 2 + origin[j]);
    }
    biases[i] = static_cast<float>(bias);
  }
  packed.pack(centered.view().transposed());
}

Shortlists::Shortlists(std::span<const Index> query_rows, std::size_t count, bool skip_self)
    : query_rows(query_rows),
      skip_self(skip_self),
      scores(query_rows.size(), count, -INFINITY),
      rows(query_rows.size(), count) {}

void scan_block(const Matrix<float>& queries, std::span<const Index> slots, const PointBlock& block,
                Shortlists& shortlists) {
  HWY_DYNAMIC_DISPATCH(scan_slots)(queries, slots, block, shortlists);
}

void visit_above(std::span<const float> products, const PointBlock& block, float least, Index slot,
                 std::vector<std::vector<Index>>& visitors) {
  HWY_DYNAMIC_DISPATCH(visit_lanes)(products, block, least, slot, visitors);
}

}  // namespace parcella
#endif
