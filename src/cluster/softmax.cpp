#include "parcella/cluster/softmax.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cluster/softmax.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>
// clang-format off
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace parcella::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Tag>
HWY_INLINE float softmax_lanes(Tag tag, MatrixView<float> scores, std::size_t col,
                               const float* weights) {
  auto peak = hn::LoadU(tag, &scores(0, col));
  for (std::size_t row = 1; row < scores.rows; ++row) {
    peak = hn::Max(peak, hn::LoadU(tag, &scores(row, col)));
  }
  auto total = hn::Zero(tag);
  for (std::size_t row = 0; row < scores.rows; ++row) {
    // The floor keeps slow subnormal numbers out of the next product.
    const auto gap = hn::Max(hn::Sub(hn::LoadU(tag, &scores(row, col)), peak), hn::Set(tag, -40));
    const auto value = hn::Exp(tag, gap);
    total = hn::Add(total, value);
    hn::StoreU(value, tag, &scores(row, col));
  }
  const auto scale = hn::Div(hn::Set(tag, 1), total);
  for (std::size_t row = 0; row < scores.rows; ++row) {
    hn::StoreU(hn::Mul(hn::LoadU(tag, &scores(row, col)), scale), tag, &scores(row, col));
  }
  const auto terms = hn::Mul(hn::Add(peak, hn::Log(tag, total)), hn::LoadU(tag, weights + col));
  return hn::GetLane(hn::SumOfLanes(tag, terms));
}

double softmax_all(MatrixView<float> scores, const float* weights) {
  const hn::ScalableTag<float> wide;
  double sum = 0;
  std::size_t col = 0;
  for (; col + hn::Lanes(wide) <= scores.cols; col += hn::Lanes(wide)) {
    sum += softmax_lanes(wide, scores, col, weights);
  }
  for (; col < scores.cols; ++col) {
    sum += softmax_lanes(hn::CappedTag<float, 1>(), scores, col, weights);
  }
  return sum;
}

template <class Tag>
HWY_INLINE void top_lanes(Tag tag, FloatView scores, std::size_t col, Index* tops) {
  auto peak = hn::LoadU(tag, &scores(0, col));
  auto top = hn::Zero(tag);
  for (std::size_t row = 1; row < scores.rows; ++row) {
    const auto value = hn::LoadU(tag, &scores(row, col));
    top = hn::IfThenElse(hn::Gt(value, peak), hn::Set(tag, static_cast<float>(row)), top);
    peak = hn::Max(peak, value);
  }
  const hn::RebindToSigned<Tag> integers;
  hn::StoreU(hn::ConvertTo(integers, top), integers, tops + col);
}

void top_all(FloatView scores, Index* tops) {
  const hn::ScalableTag<float> wide;
  std::size_t col = 0;
  for (; col + hn::Lanes(wide) <= scores.cols; col += hn::Lanes(wide)) {
    top_lanes(wide, scores, col, tops);
  }
  for (; col < scores.cols; ++col) top_lanes(hn::CappedTag<float, 1>(), scores, col, tops);
}

}  // namespace parcella::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace parcella {

HWY_EXPORT(softmax_all);
HWY_EXPORT(top_all);

double softmax_columns(Matrix<float>& scores, std::span<const float> weights) {
  return HWY_DYNAMIC_DISPATCH(softmax_all)(scores.view(), weights.data());
}

std::vector<Index> top_rows(const Matrix<float>& scores) {
  std::vector<Index> tops(scores.cols());
  HWY_DYNAMIC_DISPATCH(top_all)(scores, tops.data());
  return tops;
}

}  // namespace parcella
#endif
