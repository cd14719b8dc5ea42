#include "parcella/core/vector_math.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/vector_math.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>
// clang-format off
#include <hwy/contrib/algo/transform-inl.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace parcella::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void asinh_lanes(std::span<float> values) {
  hn::Transform(hn::ScalableTag<float>(), values.data(), values.size(),
                [](auto tag, auto x) HWY_ATTR { return hn::Asinh(tag, x); });
}

void laplacian_lanes(std::span<float> values) {
  hn::Transform(hn::ScalableTag<float>(), values.data(), values.size(),
                [](auto tag, auto x) HWY_ATTR {
                  // The cap keeps slow subnormal numbers out of the next product.
                  const auto capped = hn::Min(hn::Max(x, hn::Zero(tag)), hn::Set(tag, 900));
                  return hn::Exp(tag, hn::Neg(hn::Sqrt(capped)));
                });
}

}  // namespace parcella::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace parcella {

HWY_EXPORT(asinh_lanes);
HWY_EXPORT(laplacian_lanes);

void apply_laplacian_kernel(std::span<float> values) {
  HWY_DYNAMIC_DISPATCH(laplacian_lanes)(values);
}

void apply_asinh(std::span<float> values) {
  HWY_DYNAMIC_DISPATCH(asinh_lanes)(values);
}

}  // namespace parcella
#endif
