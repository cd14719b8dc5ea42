#include <hwy/aligned_allocator.h>

#include <new>

#include "methods/sgae/adjacency.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/sgae/cpu_operations.cpp"
#include <hwy/foreach_target.h>  // Must come before the kernels.

#include "methods/sgae/cpu_kernels-inl.hpp"

namespace parcella::autoencoder::HWY_NAMESPACE {

constexpr std::size_t kLineFloats = 16;
constexpr std::size_t kProductRows = 96;
constexpr std::size_t kBlockRows = 512;

template <class Kernel>
void on_rows(std::size_t rows, Kernel&& kernel) {
  parallel_blocks(rows, kBlockRows,
                  [&](std::size_t begin, std::size_t end) { kernel(Rows{begin, end}); });
}

template <class Kernel>
double sum_over_rows(std::size_t rows, Kernel&& kernel) {
  return parallel_sum(rows, 1, [&](std::size_t begin, std::size_t end, double* sum) {
    *sum += kernel(Rows{begin, end});
  })[0];
}

void copy(FloatView from, MatrixView<float> to) {
  on_rows(from.rows, [&](Rows rows) {
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      std::copy_n(&from(row, 0), from.cols, &to(row, 0));
    }
  });
}

void add_sums(std::span<const double> sums, Tensor out) {
  for (std::size_t row = 0; row < out.rows; ++row) {
    float* to = &out(row, 0);
    const double* from = sums.data() + row * out.cols;
    for (std::size_t col = 0; col < out.cols; ++col) to[col] += static_cast<float>(from[col]);
  }
}

void add_to_sums(Tensor share, double* sums) {
  for (std::size_t row = 0; row < share.rows; ++row) {
    for (std::size_t col = 0; col < share.cols; ++col) *sums++ += share(row, col);
  }
}

/// Spreads the kernels over threads, in blocks that the thread count does not change.
class CpuOperations final : public Operations {
 public:
  Allocation allocate(std::size_t rows, std::size_t cols) const override {
    std::size_t lines = (cols + kLineFloats - 1) / kLineFloats;
    // Rows a large power of two apart would compete for a few sets of the cache.
    if (lines % 8 == 0) ++lines;
    const std::size_t stride = lines * kLineFloats;
    auto memory = hwy::AllocateAligned<float>(std::max<std::size_t>(rows, 1) * stride);
    if (!memory) throw std::bad_alloc();
    const Tensor tensor{memory.get(), rows, cols, stride};
    on_rows(rows, [&](Rows part) {
      std::fill_n(&tensor(part.begin, 0), (part.end - part.begin) * stride, 0.0F);
    });
    return {std::shared_ptr<float[]>(std::move(memory)), tensor};
  }

  void write(std::span<const float> from, Tensor to) const override {
    copy({from.data(), to.rows, to.cols, to.cols}, to);
  }

  void read(Tensor from, std::span<float> to) const override {
    copy(from, {to.data(), from.rows, from.cols, from.cols});
  }

  GraphAllocation upload(const Graph& graph) const override {
    return {.view = {graph.size(), graph.targets.size(), graph.offsets.data(), graph.targets.data(),
                     graph.weights.data()}};
  }

  void multiply(Tensor a, Tensor b, Tensor out, const Finish& finish) const override {
    const PackedMatrix packed(b);
    parallel_blocks(a.rows, kProductRows, [&](std::size_t begin, std::size_t end) {
      thread_local std::vector<float> scratch;
      const std::size_t floats = kProductRows * out.row_stride;
      std::size_t room = (floats + kLineFloats) * sizeof(float);
      scratch.resize(std::max(scratch.size(), floats + kLineFloats));
      void* start = scratch.data();
      std::align(kLineFloats * sizeof(float), floats * sizeof(float), start, room);
      const Tensor product{static_cast<float*>(start), end - begin, out.cols, out.row_stride};
      multiply_block(a.slice_rows(begin, end), packed, product);
      finish_rows(product, out.slice_rows(begin, end), finish);
    });
  }

  void add_cross_product(Tensor a, Tensor b, Tensor out) const override {
    add_sums(cross_product(a, b).flat(), out);
  }

  void add_column_sums(Tensor a, Tensor out) const override {
    const auto add = [&](std::size_t begin, std::size_t end, double* sums) {
      const Allocation share = allocate(1, a.cols);
      sum_rows(a, {begin, end}, share.tensor.data);
      add_to_sums(share.tensor, sums);
    };
    add_sums(parallel_sum(a.rows, a.cols, add), out);
  }

  void scale(Tensor a, float factor, Tensor out, Finish::Kind kind) const override {
    on_rows(a.rows, [&](Rows rows) { scale_rows(a, factor, out, kind, rows); });
  }

  void unit_rows(Tensor a, Tensor out) const override {
    on_rows(a.rows, [&](Rows rows) { scale_rows_to_unit(a, out, rows); });
  }

  void perturb(Tensor a, float deviation, Seed seed, const Mask& mask, Tensor out) const override {
    on_rows(a.rows, [&](Rows rows) { perturb_rows(a, deviation, seed, mask, out, rows); });
  }

  void normalize(const Normalization& normalization, const Pruning& pruning,
                 const SparseMatrix& out) const override {
    std::vector<float> roots(out.pattern.nodes);
    const auto weigh = [&](std::size_t node) {
      roots[node] = 1 / std::sqrt(degree_with_loop(out.pattern, pruning, node));
    };
    const auto fill = [&](std::size_t node) {
      normalize_row(normalization, pruning, roots.data(), out, node);
    };
    parallel_for(roots.size(), weigh, kCellBlock);
    parallel_for(roots.size(), fill, kCellBlock);
  }

  void propagate(const SparseMatrix& matrix, Tensor in, float restart, Tensor origin, Tensor out,
                 const Finish& finish) const override {
    const Propagation job{matrix, in, restart, origin, out, finish};
    on_rows(in.rows, [&](Rows rows) { propagate_rows(job, rows); });
  }

  void edge_cosines(const GraphView& graph, Tensor unit, Tensor out) const override {
    on_rows(unit.rows, [&](Rows rows) { cosine_of_each_edge(graph, unit, out.data, rows); });
  }

  float order_statistic(Tensor row, std::size_t rank) const override {
    std::vector<float> values(row.data, row.data + row.cols);
    std::nth_element(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(rank),
                     values.end());
    return values[rank];
  }

  double squared_error(Tensor rebuilt, Tensor target, const Mask& mask,
                       float scale) const override {
    return sum_over_rows(target.rows, [&](Rows rows) {
      return squared_error_of_rows(rebuilt, target, mask, scale, rows);
    });
  }

  double cosine_loss(const View& view, Tensor other, const CosineLoss& loss, Tensor unit_gradient,
                     Tensor gradient) const override {
    return sum_over_rows(other.rows, [&](Rows rows) {
      return cosine_loss_of_rows(view, other, loss, unit_gradient, gradient, rows);
    });
  }

  double edge_loss(const GraphView& graph, std::span<const Index> order, Tensor z, float sign,
                   float scale, Tensor gradient) const override {
    return sum_over_rows(z.rows, [&](Rows rows) {
      return edge_loss_of_rows(graph, order, z, sign, scale, gradient, rows) / 2;
    });
  }

  double cluster_loss(Tensor z, Tensor centers, float scale, Tensor z_gradient,
                      Tensor centers_gradient) const override {
    const auto add_sizes = [&](std::size_t begin, std::size_t end, double* sizes) {
      add_cluster_sizes(z, centers, sizes, {begin, end});
    };
    std::vector<float> inverse_sizes;
    for (const double size : parallel_sum(z.rows, centers.rows, add_sizes)) {
      inverse_sizes.push_back(static_cast<float>(1 / size));
    }
    const std::size_t entries = centers.rows * centers.cols;
    const auto add = [&](std::size_t begin, std::size_t end, double* sums) {
      const Allocation share = allocate(centers.rows, centers.cols);
      sums[entries] += cluster_loss_of_rows(z, centers, inverse_sizes.data(), scale, z_gradient,
                                            share.tensor, {begin, end});
      add_to_sums(share.tensor, sums);
    };
    const std::vector<double> sums = parallel_sum(z.rows, entries + 1, add);
    add_sums(sums, centers_gradient);
    return sums[entries];
  }

  void adam(const AdamStep& step, Tensor values, Tensor gradient, Tensor mean,
            Tensor variance) const override {
    adam_rows(step, values, gradient, mean, variance);
  }
};

const Operations* operations_for_target() {
  static const CpuOperations operations;
  return &operations;
}

}  // namespace parcella::autoencoder::HWY_NAMESPACE

#if HWY_ONCE
namespace parcella::autoencoder {

HWY_EXPORT(operations_for_target);

const Operations& cpu_operations() {
  return *HWY_DYNAMIC_DISPATCH(operations_for_target)();
}

}  // namespace parcella::autoencoder
#endif
