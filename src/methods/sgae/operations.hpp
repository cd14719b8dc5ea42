#pragma once

#include <memory>
#include <span>

#include "parcella/core/graph.hpp"
#include "parcella/core/random.hpp"

namespace parcella::autoencoder {

/// A matrix in a back end's memory. Only that back end may read or write its values.
using Tensor = MatrixView<float>;

/// Owns a tensor's memory.
struct Allocation {
  std::shared_ptr<void> memory;
  Tensor tensor;
};

/// A symmetric matrix with the graph's edges as its pattern.
struct SparseMatrix {
  const Graph* pattern = nullptr;
  std::vector<float> values;  ///< Parallel to the pattern's targets.
  std::vector<float> diagonal;
};

/// What becomes of a product y on its way to `out`, which saves a pass over memory.
struct Finish {
  enum Kind {
    store,      ///< out = y + bias
    add,        ///< out += y
    tanh,       ///< out = tanh(y + bias)
    tanh_slope  ///< out = y ⊙ (1 − out²): an activation gives way to its input's gradient.
  };
  Kind kind = store;
  Tensor bias;  ///< One row, or none.
};

struct AdamStep {
  float rate;  ///< With the corrections for the moments' start at zero folded in.
  float mean_decay;
  float variance_decay;
  float epsilon;
};

/// All that the model asks of a device. Spans and graphs are in the host's memory. Each result must
/// depend on the arguments alone, never on the number of threads.
class Operations {
 public:
  virtual ~Operations() = default;

  /// Zeros.
  virtual Allocation allocate(std::size_t rows, std::size_t cols) const = 0;
  /// Between the host and the device, in either direction, or within the device.
  virtual void copy(FloatView from, MatrixView<float> to) const = 0;

  /// out = a · b. Only `b` may be transposed.
  virtual void multiply(Tensor a, Tensor b, Tensor out, const Finish& finish) const = 0;
  /// out += aᵀ · b.
  virtual void add_cross_product(Tensor a, Tensor b, Tensor out) const = 0;
  /// out += the sum of a's rows.
  virtual void add_column_sums(Tensor a, Tensor out) const = 0;
  /// out = (1 − restart) · matrix · in + restart · origin. `out` must not be `in`.
  virtual void propagate(const SparseMatrix& matrix, Tensor in, float restart, Tensor origin,
                         Tensor out, const Finish& finish) const = 0;

  /// Scales a's rows by one factor each, or by a single one. `kind` is store or add.
  virtual void scale_rows(Tensor a, std::span<const float> factors, Tensor out,
                          Finish::Kind kind) const = 0;
  /// out[i] = aᵢ · bᵢ.
  virtual void row_products(Tensor a, Tensor b, std::span<float> out) const = 0;
  /// aᵢ · aⱼ for each of the graph's targets.
  virtual void edge_products(const Graph& graph, Tensor a, std::span<float> out) const = 0;
  /// out = a ⊙ N, with N drawn from Normal(1, deviation²).
  virtual void perturb(Tensor a, float deviation, Seed seed, Tensor out) const = 0;

  /// Σ w · log(1 + exp(−sign · zᵢ · zⱼ)) over the edges of a weighted graph. Adds its gradient,
  /// times `scale`, to `gradient`.
  virtual double edge_loss(const Graph& graph, Tensor z, float sign, float scale,
                           Tensor gradient) const = 0;
  /// Σ p · log(p / q) for Student's q and its sharpened target p, which counts as a constant. Adds
  /// the gradients, times `scale`.
  virtual double cluster_loss(Tensor z, Tensor centers, float scale, Tensor z_gradient,
                              Tensor centers_gradient) const = 0;

  /// Moves `values` against `gradient`, and sets that to zero.
  virtual void adam(const AdamStep& step, Tensor values, Tensor gradient, Tensor mean,
                    Tensor variance) const = 0;
};

/// Vector kernels for this processor, run on the library's threads.
const Operations& cpu_operations();

/// A tensor that keeps its memory from step to step, whatever the number of cells.
class Workspace {
 public:
  /// The values are those of the last use, or zeros if the memory is new.
  Tensor shape(const Operations& operations, std::size_t rows, std::size_t cols) {
    if (rows > held_.tensor.rows || cols != held_.tensor.cols) {
      held_ = {};
      held_ = operations.allocate(rows, cols);
    }
    rows_ = rows;
    return tensor();
  }
  Tensor like(const Operations& operations, Tensor other) {
    return shape(operations, other.rows, other.cols);
  }
  Tensor upload(const Operations& operations, FloatView matrix) {
    operations.copy(matrix, shape(operations, matrix.rows, matrix.cols));
    return tensor();
  }
  Tensor tensor() const { return held_.tensor.slice_rows(0, rows_); }

 private:
  Allocation held_;
  std::size_t rows_ = 0;
};

inline Matrix<float> download(const Operations& operations, Tensor tensor) {
  Matrix<float> matrix(tensor.rows, tensor.cols);
  operations.copy(tensor, matrix.view());
  return matrix;
}

inline void scale(const Operations& operations, Tensor a, double factor, Tensor out,
                  Finish::Kind kind) {
  const auto single = static_cast<float>(factor);
  operations.scale_rows(a, {&single, 1}, out, kind);
}

}  // namespace parcella::autoencoder
