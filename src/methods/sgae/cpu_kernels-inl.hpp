// Vector kernels on ranges of rows, compiled once per instruction set: hence the unusual guard.
// Rows start on a cache line and are padded with zeros to whole lines, which every kernel keeps.
#if defined(PARCELLA_SGAE_CPU_KERNELS) == defined(HWY_TARGET_TOGGLE)
#ifdef PARCELLA_SGAE_CPU_KERNELS
#undef PARCELLA_SGAE_CPU_KERNELS
#else
#define PARCELLA_SGAE_CPU_KERNELS
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <cmath>
#include <numbers>

#include "methods/sgae/operations.hpp"

HWY_BEFORE_NAMESPACE();
namespace parcella::autoencoder::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
constexpr std::size_t kLanes = hn::MaxLanes(Floats());

struct Rows {
  std::size_t begin;
  std::size_t end;
};

HWY_INLINE Vector all(float value) {
  return hn::Set(Floats(), value);
}
HWY_INLINE Vector load(const float* from) {
  return hn::LoadU(Floats(), from);
}
HWY_INLINE void store(Vector vector, float* to) {
  hn::StoreU(vector, Floats(), to);
}
HWY_INLINE float total(Vector vector) {
  return hn::GetLane(hn::SumOfLanes(Floats(), vector));
}
HWY_INLINE float* row_of(const Tensor& tensor, std::size_t row) {
  return tensor.data + row * tensor.row_stride;
}

HWY_INLINE float dot(const float* a, const float* b, std::size_t cols) {
  Vector sum = all(0);
  for (std::size_t col = 0; col < cols; col += kLanes) {
    sum = hn::MulAdd(load(a + col), load(b + col), sum);
  }
  return total(sum);
}

HWY_INLINE void add_scaled(const float* a, float factor, float* out, std::size_t cols) {
  for (std::size_t col = 0; col < cols; col += kLanes) {
    store(hn::MulAdd(all(factor), load(a + col), load(out + col)), out + col);
  }
}

/// Nine terms of Lambert's continued fraction: within 1e-5, at a third of the exact cost.
HWY_INLINE Vector fast_tanh(Vector x) {
  constexpr float kSaturation = 6.29F;
  x = hn::Min(hn::Max(x, all(-kSaturation)), all(kSaturation));
  const Vector square = hn::Mul(x, x);
  Vector above = hn::Add(square, all(990));
  Vector below = hn::MulAdd(all(45), square, all(13860));
  above = hn::MulAdd(above, square, all(135135));
  below = hn::MulAdd(below, square, all(945945));
  above = hn::MulAdd(above, square, all(4729725));
  below = hn::MulAdd(below, square, all(16216200));
  above = hn::MulAdd(above, square, all(34459425.0F));
  below = hn::MulAdd(below, square, all(34459425.0F));
  return hn::Div(hn::Mul(x, above), below);
}

HWY_INLINE void finish_vector(Vector y, Finish::Kind kind, const float* bias, std::size_t col,
                              float* out) {
  if (bias != nullptr) y = hn::Add(y, load(bias + col));
  if (kind == Finish::tanh) {
    y = fast_tanh(y);
  } else if (kind == Finish::tanh_slope) {
    const Vector activation = load(out + col);
    y = hn::Mul(y, hn::NegMulAdd(activation, activation, all(1)));
  } else if (kind == Finish::add) {
    y = hn::Add(y, load(out + col));
  }
  store(y, out + col);
}

/// The padding of `product` may hold anything.
inline void finish_rows(Tensor product, Tensor out, Finish finish) {
  for (std::size_t row = 0; row < out.rows; ++row) {
    const float* in = row_of(product, row);
    std::size_t col = 0;
    for (; col + kLanes <= out.cols; col += kLanes) {
      finish_vector(load(in + col), finish.kind, finish.bias.data, col, row_of(out, row));
    }
    if (col == out.cols) continue;
    const Vector last = hn::IfThenElseZero(hn::FirstN(Floats(), out.cols - col), load(in + col));
    finish_vector(last, finish.kind, finish.bias.data, col, row_of(out, row));
  }
}

struct Propagation {
  const SparseMatrix& matrix;
  Tensor in;
  float restart;
  Tensor origin;
  Tensor out;
  Finish finish;
};

/// Fills strips of `Vectors` vectors from `col` on, and returns the first column left.
template <std::size_t Vectors>
std::size_t propagate_strips(const Propagation job, Rows rows, std::size_t col) {
  const std::size_t* offsets = job.matrix.pattern.offsets;
  const Index* targets = job.matrix.pattern.targets;
  const float* values = job.matrix.values.data;
  const float* diagonal = job.matrix.diagonal.data;
  for (; col + (Vectors - 1) * kLanes < job.in.cols; col += Vectors * kLanes) {
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      Vector sums[Vectors];
      for (std::size_t v = 0; v < Vectors; ++v) {
        sums[v] = hn::Mul(all(diagonal[row]), load(row_of(job.in, row) + col + v * kLanes));
      }
      for (std::size_t at = offsets[row], end = offsets[row + 1]; at < end; ++at) {
        const float* neighbor = row_of(job.in, targets[at]) + col;
        for (std::size_t v = 0; v < Vectors; ++v) {
          sums[v] = hn::MulAdd(all(values[at]), load(neighbor + v * kLanes), sums[v]);
        }
      }
#pragma GCC unroll 8
      for (std::size_t v = 0; v < Vectors; ++v) {
        const std::size_t at = col + v * kLanes;
        const Vector y = hn::MulAdd(all(job.restart), load(row_of(job.origin, row) + at),
                                    hn::Mul(all(1 - job.restart), sums[v]));
        finish_vector(y, job.finish.kind, job.finish.bias.data, at, row_of(job.out, row));
      }
    }
  }
  return col;
}

inline void propagate_rows(const Propagation& job, Rows rows) {
  std::size_t col = propagate_strips<8>(job, rows, 0);
  col = propagate_strips<4>(job, rows, col);
  col = propagate_strips<2>(job, rows, col);
  propagate_strips<1>(job, rows, col);
}

/// `sums` is padded like a row.
inline void sum_rows(Tensor a, Rows rows, float* sums) {
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    add_scaled(row_of(a, row), 1, sums, a.cols);
  }
}

HWY_INLINE void scale_row(const float* a, float factor, float* out, Finish::Kind kind,
                          std::size_t cols) {
  for (std::size_t col = 0; col < cols; col += kLanes) {
    finish_vector(hn::Mul(all(factor), load(a + col)), kind, nullptr, col, out);
  }
}

HWY_INLINE float inverse_length(const float* row, std::size_t cols) {
  return 1 / std::sqrt(dot(row, row, cols) + kLeastSquaredLength);
}

inline void scale_rows(Tensor a, float factor, Tensor out, Finish::Kind kind, Rows rows) {
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    scale_row(row_of(a, row), factor, row_of(out, row), kind, a.cols);
  }
}

inline void scale_rows_to_unit(Tensor a, Tensor out, Rows rows) {
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    const float* in = row_of(a, row);
    scale_row(in, inverse_length(in, a.cols), row_of(out, row), Finish::store, a.cols);
  }
}

inline void cosine_of_each_edge(const GraphView& graph, Tensor unit, float* out, Rows rows) {
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    for (std::size_t at = graph.offsets[row]; at < graph.offsets[row + 1]; ++at) {
      out[at] = std::max(-1.0F, dot(row_of(unit, row), row_of(unit, graph.targets[at]), unit.cols));
    }
  }
}

/// Box and Muller's transform of a hash of each entry's position, so that no state is shared.
inline void perturb_rows(Tensor a, float deviation, Seed seed, const Mask& mask, Tensor out,
                         Rows rows) {
  const hn::RebindToUnsigned<Floats> words;
  const hn::RebindToSigned<Floats> integers;
  constexpr float kStep = 1.0F / 65536;
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    const std::uint32_t key = row_bits(seed, row);
    const Vector gain = all(mask.gain(row));
    for (std::size_t col = 0; col < a.cols; col += kLanes) {
      // MurmurHash3's 32-bit finaliser.
      auto bits = hn::Add(hn::Set(words, key + col), hn::Iota(words, 0));
      bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<16>(bits)), hn::Set(words, 0x85ebca6bU));
      bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<13>(bits)), hn::Set(words, 0xc2b2ae35U));
      bits = hn::Xor(bits, hn::ShiftRight<16>(bits));
      const auto high = hn::BitCast(integers, hn::ShiftRight<16>(bits));
      const auto low = hn::BitCast(integers, hn::And(bits, hn::Set(words, 0xffffU)));
      const Vector u = hn::MulAdd(hn::ConvertTo(Floats(), high), all(kStep), all(kStep / 2));
      const Vector v = hn::MulAdd(hn::ConvertTo(Floats(), low), all(kStep), all(kStep / 2));
      const Vector radius =
          hn::Sqrt(hn::Mul(all(-2 * deviation * deviation), hn::Log(Floats(), u)));
      const Vector cosine = hn::Cos(Floats(), hn::Mul(v, all(std::numbers::pi_v<float>)));
      const Vector factor = hn::Mul(gain, hn::MulAdd(radius, cosine, all(1)));
      store(hn::Mul(load(row_of(a, row) + col), factor), row_of(out, row) + col);
    }
  }
}

inline double squared_error_of_rows(Tensor rebuilt, Tensor target, const Mask& mask, float scale,
                                    Rows rows) {
  double loss = 0;
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    float* error = row_of(rebuilt, row);
    const auto counts = static_cast<float>(mask.scores(row));
    add_scaled(row_of(target, row), -1, error, target.cols);
    loss += counts * dot(error, error, target.cols);
    scale_row(error, 2 * scale * counts, error, Finish::store, target.cols);
  }
  return loss;
}

inline double cosine_loss_of_rows(const View& view, Tensor other, const CosineLoss& formula,
                                  Tensor unit_gradient, Tensor gradient, Rows rows) {
  const std::size_t cols = other.cols;
  double loss = 0;
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    const float* unit = row_of(view.unit, row);
    const float cosine = dot(unit, row_of(other, row), cols);
    const float slope = formula.slope(cosine);
    // A row's length does not matter, so the part of the gradient along the row drops out.
    const float along = dot(unit, row_of(unit_gradient, row), cols) + slope * cosine;
    const float inverse = inverse_length(row_of(view.z, row), cols);
    add_scaled(row_of(unit_gradient, row), inverse, row_of(gradient, row), cols);
    add_scaled(row_of(other, row), inverse * slope, row_of(gradient, row), cols);
    add_scaled(unit, -inverse * along, row_of(gradient, row), cols);
    loss += formula.value(cosine);
  }
  return loss;
}

/// Each edge counts at both of its ends.
inline double edge_loss_of_rows(const GraphView& graph, std::span<const Index> order, Tensor z,
                                float sign, float scale, Tensor gradient, Rows rows) {
  const auto row_for = [&](std::size_t node) { return order.empty() ? node : order[node]; };
  const std::size_t first = graph.offsets[rows.begin];
  const std::size_t count = graph.offsets[rows.end] - first;
  std::vector<float> slopes(count + kLanes);
  std::vector<float> weights(count + kLanes);
  std::vector<const float*> partners(count);
  std::copy_n(graph.weights + first, count, weights.data());
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    const float* own = row_of(z, row_for(row));
    for (std::size_t at = graph.offsets[row]; at < graph.offsets[row + 1]; ++at) {
      partners[at - first] = row_of(z, row_for(graph.targets[at]));
      slopes[at - first] = dot(own, partners[at - first], z.cols);
    }
  }

  Vector loss = all(0);
  for (std::size_t at = 0; at < count; at += kLanes) {
    const Vector x = hn::Mul(all(-sign), load(&slopes[at]));
    // The floor keeps subnormal numbers, which are slow, out of the gradients.
    const Vector tail = hn::Exp(Floats(), hn::Max(hn::Neg(hn::Abs(x)), all(-30)));
    const Vector softplus = hn::Add(hn::ZeroIfNegative(x), hn::Log1p(Floats(), tail));
    const Vector sigmoid =
        hn::Div(hn::IfThenElse(hn::Lt(x, all(0)), tail, all(1)), hn::Add(all(1), tail));
    loss = hn::MulAdd(load(&weights[at]), softplus, loss);
    store(hn::Mul(hn::Mul(load(&weights[at]), all(-sign * scale)), sigmoid), &slopes[at]);
  }

  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    float* own = row_of(gradient, row_for(row));
    for (std::size_t col = 0; col < z.cols; col += kLanes) {
      Vector sum = load(own + col);
      for (std::size_t at = graph.offsets[row]; at < graph.offsets[row + 1]; ++at) {
        sum = hn::MulAdd(all(slopes[at - first]), load(partners[at - first] + col), sum);
      }
      store(sum, own + col);
    }
  }
  return total(loss);
}

/// Fills `kernel` with 1 / (1 + ‖z − μ‖²) for each centre, and returns their sum.
HWY_INLINE float student_kernel(const float* z, const Tensor& centers, float* kernel) {
  float sum = 0;
  for (std::size_t j = 0; j < centers.rows; ++j) {
    Vector squares = all(0);
    for (std::size_t col = 0; col < centers.cols; col += kLanes) {
      const Vector gap = hn::Sub(load(z + col), load(row_of(centers, j) + col));
      squares = hn::MulAdd(gap, gap, squares);
    }
    kernel[j] = 1 / (1 + total(squares));
    sum += kernel[j];
  }
  return sum;
}

inline void add_cluster_sizes(Tensor z, Tensor centers, double* sizes, Rows rows) {
  std::vector<float> kernel(centers.rows);
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    const float inverse = 1 / student_kernel(row_of(z, row), centers, kernel.data());
    for (std::size_t j = 0; j < centers.rows; ++j) sizes[j] += kernel[j] * inverse;
  }
}

inline double cluster_loss_of_rows(Tensor z, Tensor centers, const float* inverse_sizes,
                                   float scale, Tensor z_gradient, Tensor centers_gradient,
                                   Rows rows) {
  std::vector<float> kernel(centers.rows);
  double loss = 0;
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    const float inverse = 1 / student_kernel(row_of(z, row), centers, kernel.data());
    float target_sum = 0;
    for (std::size_t j = 0; j < centers.rows; ++j) {
      const float q = kernel[j] * inverse;
      target_sum += q * q * inverse_sizes[j];
    }
    for (std::size_t j = 0; j < centers.rows; ++j) {
      const float q = kernel[j] * inverse;
      const float ratio = q * inverse_sizes[j] / target_sum;
      loss += q * ratio * std::log(ratio);
      const Vector pull = all(2 * scale * kernel[j] * q * (ratio - 1));
      for (std::size_t col = 0; col < z.cols; col += kLanes) {
        const Vector gap = hn::Sub(load(row_of(z, row) + col), load(row_of(centers, j) + col));
        float* of_cell = row_of(z_gradient, row) + col;
        float* of_center = row_of(centers_gradient, j) + col;
        store(hn::MulAdd(pull, gap, load(of_cell)), of_cell);
        store(hn::NegMulAdd(pull, gap, load(of_center)), of_center);
      }
    }
  }
  return loss;
}

inline void adam_rows(AdamStep step, Tensor values, Tensor gradient, Tensor mean, Tensor variance) {
  for (std::size_t row = 0; row < values.rows; ++row) {
    for (std::size_t col = 0; col < values.cols; col += kLanes) {
      const std::size_t at = row * values.row_stride + col;
      const Vector slope = load(gradient.data + at);
      const Vector square = hn::Mul(slope, slope);
      const Vector m =
          hn::MulAdd(all(step.mean_decay), hn::Sub(load(mean.data + at), slope), slope);
      const Vector v =
          hn::MulAdd(all(step.variance_decay), hn::Sub(load(variance.data + at), square), square);
      const Vector move = hn::Div(m, hn::Add(hn::Sqrt(v), all(step.epsilon)));
      const Vector decayed = hn::Mul(all(step.kept), load(values.data + at));
      store(hn::NegMulAdd(all(step.rate), move, decayed), values.data + at);
      store(m, mean.data + at);
      store(v, variance.data + at);
      store(all(0), gradient.data + at);
    }
  }
}

}  // namespace parcella::autoencoder::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
