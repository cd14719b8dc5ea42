#pragma once

#include <memory>
#include <span>

#include "methods/sgae/formulas.hpp"
#include "parcella/core/graph.hpp"

namespace parcella::autoencoder {

/// A matrix in a back end's memory. Only that back end may read or write its values. A number per
/// node or per edge is kept as a single row.
using Tensor = MatrixView<float>;

/// Owns a tensor's memory.
struct Allocation {
  std::shared_ptr<void> memory;
  Tensor tensor;
};

/// The arrays of a Graph with weights, in a back end's memory.
struct GraphView {
  std::size_t nodes = 0;
  std::size_t ends = 0;  ///< Twice the edges.
  const std::size_t* offsets = nullptr;
  const Index* targets = nullptr;
  const float* weights = nullptr;
};

struct GraphAllocation {
  std::shared_ptr<void> memory;
  GraphView view;
};

/// A symmetric matrix with a graph's edges as its pattern.
struct SparseMatrix {
  GraphView pattern;
  Tensor values;  ///< Parallel to the pattern's targets.
  Tensor diagonal;
};

/// Leaves out the edges whose similarity is below `floor`. Without similarities, all stay.
struct Pruning {
  const float* similarities = nullptr;
  float floor = 0;

  constexpr float weight(const GraphView& graph, std::size_t at) const {
    return similarities == nullptr || similarities[at] >= floor ? graph.weights[at] : 0;
  }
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

/// One view's embedding, and its rows at unit length.
struct View {
  Tensor z;
  Tensor unit;
};

struct AdamStep {
  float rate;  ///< With the corrections for the moments' start at zero folded in.
  float mean_decay;
  float variance_decay;
  float epsilon;
  float kept = 1;  ///< The share of each value that weight decay leaves.
};

/// All that the model asks of a device. Each result must depend on the arguments alone, never on
/// the number of threads or their timing. An object must outlive the memory that it hands out.
class Operations {
 public:
  virtual ~Operations() = default;

  /// Zeros.
  virtual Allocation allocate(std::size_t rows, std::size_t cols) const = 0;
  /// Between a tensor and the host's memory, which has row after row.
  virtual void write(std::span<const float> from, Tensor to) const = 0;
  virtual void read(Tensor from, std::span<float> to) const = 0;
  /// `graph` has weights, and must stay as it is while the result is in use.
  virtual GraphAllocation upload(const Graph& graph) const = 0;

  /// out = a · b. Only `b` may be transposed.
  virtual void multiply(Tensor a, Tensor b, Tensor out, const Finish& finish) const = 0;
  /// out += aᵀ · b.
  virtual void add_cross_product(Tensor a, Tensor b, Tensor out) const = 0;
  /// out += the sum of a's rows.
  virtual void add_column_sums(Tensor a, Tensor out) const = 0;
  /// out = factor · a.
  virtual void scale(Tensor a, float factor, Tensor out, Finish::Kind kind) const = 0;
  /// out = a's rows at unit length.
  virtual void unit_rows(Tensor a, Tensor out) const = 0;
  /// out = a ⊙ N, with N drawn from Normal(1, deviation²), and each row times the mask's gain.
  virtual void perturb(Tensor a, float deviation, Seed seed, const Mask& mask,
                       Tensor out) const = 0;

  /// Fills `out` from the weights of its pattern.
  virtual void normalize(const Normalization& normalization, const Pruning& pruning,
                         const SparseMatrix& out) const = 0;
  /// out = (1 − restart) · matrix · in + restart · origin. `out` must not be `in`.
  virtual void propagate(const SparseMatrix& matrix, Tensor in, float restart, Tensor origin,
                         Tensor out, const Finish& finish) const = 0;
  /// unitᵢ · unitⱼ for each of the graph's targets; −1 where that is not a number.
  virtual void edge_cosines(const GraphView& graph, Tensor unit, Tensor out) const = 0;
  /// The value at position `rank` if the single row were sorted.
  virtual float order_statistic(Tensor row, std::size_t rank) const = 0;

  /// Σ (rebuilt − target)² over the rows that the mask scores. The gradient, times `scale`,
  /// replaces `rebuilt`.
  virtual double squared_error(Tensor rebuilt, Tensor target, const Mask& mask,
                               float scale) const = 0;
  /// Σ loss(cᵢ) for the cosines cᵢ between the view's rows and those of `other`, which have unit
  /// length. Adds to `gradient` that of this sum with respect to view.z, and also what
  /// `unit_gradient`, a gradient with respect to view.unit, means for view.z.
  virtual double cosine_loss(const View& view, Tensor other, const CosineLoss& loss,
                             Tensor unit_gradient, Tensor gradient) const = 0;
  /// Σ w · log(1 + exp(−sign · zᵢ · zⱼ)) over the edges, where node n stands for z's row
  /// `rows[n]`, or n if that permutation is empty. Adds its gradient, times `scale`, to `gradient`.
  virtual double edge_loss(const GraphView& graph, std::span<const Index> rows, Tensor z,
                           float sign, float scale, Tensor gradient) const = 0;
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
  Tensor upload(const Operations& operations, const Matrix<float>& matrix) {
    operations.write(matrix.flat(), shape(operations, matrix.rows(), matrix.cols()));
    return tensor();
  }
  Tensor tensor() const { return held_.tensor.slice_rows(0, rows_); }

 private:
  Allocation held_;
  std::size_t rows_ = 0;
};

inline Matrix<float> download(const Operations& operations, Tensor tensor) {
  Matrix<float> matrix(tensor.rows, tensor.cols);
  operations.read(tensor, matrix.flat());
  return matrix;
}

}  // namespace parcella::autoencoder
