#include "features/row_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/row_kernels.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>
// clang-format off
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace parcella::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using LineTag = hn::CappedTag<float, kLineFloats>;

std::size_t select_lanes(const Index* features, const float* data, std::size_t count,
                         const Index* column_of, Index* columns, float* values) {
  std::size_t size = 0;
  std::size_t i = 0;
  // Only AVX-512 compresses in one instruction. Highway's stand-in is slower than the plain loop.
#if HWY_TARGET <= HWY_AVX3
  const LineTag tag;
  const hn::RebindToSigned<LineTag> whole;
  for (; i + hn::Lanes(tag) <= count; i += hn::Lanes(tag)) {
    const auto column = hn::GatherIndex(whole, column_of, hn::LoadU(whole, features + i));
    const auto value = hn::LoadU(tag, data + i);
    const auto is_kept = hn::And(hn::Gt(column, hn::Set(whole, -1)),
                                 hn::RebindMask(whole, hn::Ne(value, hn::Zero(tag))));
    hn::StoreU(hn::Compress(column, is_kept), whole, columns + size);
    hn::StoreU(hn::Compress(value, hn::RebindMask(tag, is_kept)), tag, values + size);
    size += hn::CountTrue(whole, is_kept);
  }
#endif
  for (; i < count; ++i) {
    const Index column = column_of[features[i]];
    columns[size] = column;
    values[size] = data[i];
    size += static_cast<std::size_t>(column >= 0) & static_cast<std::size_t>(data[i] != 0);
  }
  return size;
}

void log_lanes(float* values, std::size_t count, float scale) {
  const LineTag tag;
  for (std::size_t i = 0; i < count; i += hn::Lanes(tag)) {
    const auto shifted =
        hn::MulAdd(hn::LoadU(tag, values + i), hn::Set(tag, scale), hn::Set(tag, 1));
    hn::StoreU(hn::Log(tag, shifted), tag, values + i);
  }
}

/// The sums stay in registers while the row's entries pass.
template <std::size_t Floats>
HWY_INLINE void add_stripe(const float* table, std::size_t width, const Index* columns,
                           const float* values, std::size_t count, float* out) {
  const LineTag tag;
  constexpr std::size_t kLanes = hn::MaxLanes(LineTag());
  hn::Vec<LineTag> sums[Floats / kLanes];
  for (std::size_t v = 0; v < Floats / kLanes; ++v) sums[v] = hn::LoadU(tag, out + v * kLanes);
  for (std::size_t i = 0; i < count; ++i) {
    const float* row = table + columns[i] * width;
    const auto value = hn::Set(tag, values[i]);
    for (std::size_t v = 0; v < Floats / kLanes; ++v) {
      sums[v] = hn::MulAdd(value, hn::LoadU(tag, row + v * kLanes), sums[v]);
    }
  }
  for (std::size_t v = 0; v < Floats / kLanes; ++v) hn::StoreU(sums[v], tag, out + v * kLanes);
}

void add_lanes(const float* table, std::size_t width, const Index* columns, const float* values,
               std::size_t count, float* out) {
  std::size_t at = 0;
  for (; at + 4 * kLineFloats <= width; at += 4 * kLineFloats) {
    add_stripe<4 * kLineFloats>(table + at, width, columns, values, count, out + at);
  }
  if (at < width) add_stripe<2 * kLineFloats>(table + at, width, columns, values, count, out + at);
}

}  // namespace parcella::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace parcella {

HWY_EXPORT(select_lanes);
HWY_EXPORT(log_lanes);
HWY_EXPORT(add_lanes);

std::size_t select_entries(const Index* features, const float* data, std::size_t count,
                           const Index* column_of, Index* columns, float* values) {
  return HWY_DYNAMIC_DISPATCH(select_lanes)(features, data, count, column_of, columns, values);
}

void scaled_logarithms(float* values, std::size_t count, float scale) {
  HWY_DYNAMIC_DISPATCH(log_lanes)(values, count, scale);
}

void add_weighted_rows(const float* table, std::size_t width, const Index* columns,
                       const float* values, std::size_t count, float* out) {
  HWY_DYNAMIC_DISPATCH(add_lanes)(table, width, columns, values, count, out);
}

}  // namespace parcella
#endif
