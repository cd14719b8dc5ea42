#include "parcella/features/diffusion.hpp"

#include "parcella/core/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/diffusion.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace parcella::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Fills columns from `col` on, `Vectors` vectors at a time, and returns the first column left.
template <std::size_t Vectors, class Tag>
HWY_INLINE std::size_t diffuse_columns(Tag tag, const Graph& graph, std::size_t first, FloatView in,
                                       float* out, std::size_t begin, std::size_t end,
                                       std::size_t col) {
  const std::size_t* offsets = graph.offsets.data() + first;
  const Index* targets = graph.targets.data();
  const float* weights = graph.weights.empty() ? nullptr : graph.weights.data();
  const std::size_t lanes = hn::Lanes(tag);
  for (; col + Vectors * lanes <= in.cols; col += Vectors * lanes) {
    const float* column = in.data + col;
    for (std::size_t node = begin; node < end; ++node) {
      hn::Vec<Tag> sums[Vectors];
      for (auto& sum : sums) sum = hn::Zero(tag);
      float total = 0;
      for (std::size_t at = offsets[node]; at < offsets[node + 1]; ++at) {
        const float weight = weights == nullptr ? 1 : weights[at];
        const float* other = column + (targets[at] - first) * in.cols;
        for (std::size_t v = 0; v < Vectors; ++v)
          sums[v] = hn::MulAdd(hn::Set(tag, weight), hn::LoadU(tag, other + v * lanes), sums[v]);
        total += weight;
      }
      for (std::size_t v = 0; v < Vectors; ++v) {
        auto value = hn::LoadU(tag, column + node * in.cols + v * lanes);
        if (total > 0) {
          value =
              hn::MulAdd(sums[v], hn::Set(tag, 0.5F / total), hn::Mul(value, hn::Set(tag, 0.5F)));
        }
        hn::StoreU(value, tag, out + node * in.cols + col + v * lanes);
      }
    }
  }
  return col;
}

void diffuse_rows(const Graph& graph, std::size_t first, FloatView in, float* out,
                  std::size_t begin, std::size_t end) {
  // A walk over the edges costs more than the sums, since the number of edges cannot be predicted.
  std::size_t col =
      diffuse_columns<2>(hn::ScalableTag<float>(), graph, first, in, out, begin, end, 0);
  col = diffuse_columns<1>(hn::ScalableTag<float>(), graph, first, in, out, begin, end, col);
  col = diffuse_columns<1>(hn::CappedTag<float, 4>(), graph, first, in, out, begin, end, col);
  diffuse_columns<1>(hn::CappedTag<float, 1>(), graph, first, in, out, begin, end, col);
}

}  // namespace parcella::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace parcella {

HWY_EXPORT(diffuse_rows);

const Matrix<float>& Diffusion::after(int rounds) {
  for (; rounds_ < rounds; ++rounds_) {
    if (spare_.empty()) spare_ = Matrix<float>(values_.rows(), values_.cols());
    parallel_blocks(values_.rows(), kCellBlock, [&](std::size_t begin, std::size_t end) {
      HWY_DYNAMIC_DISPATCH(diffuse_rows)(graph_, first_, values_, spare_.data(), begin, end);
    });
    std::swap(values_, spare_);
  }
  return values_;
}

Matrix<float> Diffusion::finish(int rounds) && {
  after(rounds);
  return std::move(values_);
}

Matrix<float> diffuse(const Graph& graph, Matrix<float> values, int rounds) {
  if (rounds == 0) return values;
  const auto islands = find_islands(graph);
  if (islands.size() == 1) return Diffusion(graph, std::move(values)).finish(rounds);
  parallel_for(islands.size(), [&](std::size_t i) {
    const auto [begin, end] = islands[i];
    const auto smoothed = Diffusion(graph, Matrix(values, begin, end), begin).finish(rounds);
    std::ranges::copy(smoothed.flat(), values.row(begin).begin());
  });
  return values;
}

}  // namespace parcella
#endif
