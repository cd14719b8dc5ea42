#pragma once

#include <span>
#include <vector>

#include "parcella/core/matrix.hpp"

namespace parcella {

/// The right-hand side of a product, laid out for the vector kernel. Pack once, multiply often.
class PackedMatrix {
 public:
  PackedMatrix() = default;
  explicit PackedMatrix(FloatView matrix) { pack(matrix); }
  /// Reuses the memory of the last call.
  void pack(FloatView matrix);

  std::size_t rows() const { return rows_; }
  std::size_t cols() const { return cols_; }
  /// Panels of two vectors' width, each row-major and padded with zeros.
  const float* panels() const { return reinterpret_cast<const float*>(lines_.data()); }

 private:
  struct alignas(64) CacheLine {
    float values[16];
  };

  std::size_t rows_ = 0;
  std::size_t cols_ = 0;
  std::vector<CacheLine> lines_;
};

enum class Accumulate { no, yes };

/// out = a · b, or out += a · b, on the calling thread. `a` may have any strides; the rows of `out`
/// are contiguous. Each entry is summed in order, so blocking by rows never changes the result.
void multiply_block(FloatView a, const PackedMatrix& b, MatrixView<float> out,
                    Accumulate accumulate = Accumulate::no);

/// a · b, in parallel over the rows of a.
Matrix<float> multiply(FloatView a, FloatView b);

/// aᵀ · b for tall matrices, in parallel. Blocks of rows are summed in double precision.
Matrix<double> cross_product(FloatView a, FloatView b);

inline float squared_distance(std::span<const float> a, std::span<const float> b) {
  // Separate sums let the compiler use vectors without reordering additions.
  constexpr std::size_t kLanes = 8;
  float sums[kLanes] = {};
  std::size_t j = 0;
  for (; j + kLanes <= a.size(); j += kLanes) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const float difference = a[j + lane] - b[j + lane];
      sums[lane] += difference * difference;
    }
  }
  float total = 0;
  for (; j < a.size(); ++j) total += (a[j] - b[j]) * (a[j] - b[j]);
  for (const float sum : sums) total += sum;
  return total;
}

}  // namespace parcella
