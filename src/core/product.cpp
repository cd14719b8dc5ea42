#include "parcella/core/product.hpp"

#include "parcella/core/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/product.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "core/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace parcella::HWY_NAMESPACE {

std::size_t panel_width() {
  return kPanelWidth;
}

template <std::size_t Rows, std::size_t Vectors>
HWY_INLINE void multiply_tile(FloatView a, const float* panel, float* out, std::size_t out_stride,
                              bool accumulate) {
  const Floats tag;
  hn::Vec<Floats> sums[Rows][Vectors];
  for (std::size_t row = 0; row < Rows; ++row) {
    for (std::size_t v = 0; v < Vectors; ++v) {
      sums[row][v] =
          accumulate ? hn::LoadU(tag, out + row * out_stride + v * kLanes) : hn::Zero(tag);
    }
  }
  const float* rows[Rows];
  for (std::size_t row = 0; row < Rows; ++row) rows[row] = a.data + row * a.row_stride;
  add_tile_product(rows, a.col_stride, panel, a.cols, sums);
  for (std::size_t row = 0; row < Rows; ++row) {
    for (std::size_t v = 0; v < Vectors; ++v) {
      hn::StoreU(sums[row][v], tag, out + row * out_stride + v * kLanes);
    }
  }
}

/// Fills whole tiles of `Rows` rows from `row` on, and returns the first row left.
template <std::size_t Rows>
std::size_t multiply_tiles(FloatView a, std::size_t row, const float* panel, MatrixView<float> out,
                           bool accumulate) {
  for (; row + Rows <= a.rows; row += Rows) {
    const FloatView rows = a.slice_rows(row, row + Rows);
    if (out.cols == kPanelWidth) {
      multiply_tile<Rows, 2>(rows, panel, &out(row, 0), out.row_stride, accumulate);
      continue;
    }
    // A last, narrow panel goes through a buffer, since whole vectors would overrun `out`.
    HWY_ALIGN float buffer[Rows][kPanelWidth];
    for (std::size_t i = 0; accumulate && i < Rows; ++i) {
      std::fill_n(buffer[i], kPanelWidth, 0.0F);
      std::copy_n(&out(row + i, 0), out.cols, buffer[i]);
    }
    if (out.cols <= kLanes) {
      multiply_tile<Rows, 1>(rows, panel, &buffer[0][0], kPanelWidth, accumulate);
    } else {
      multiply_tile<Rows, 2>(rows, panel, &buffer[0][0], kPanelWidth, accumulate);
    }
    for (std::size_t i = 0; i < Rows; ++i) {
      const std::size_t low = std::min(out.cols, kLanes);
      hn::SafeCopyN(low, Floats(), buffer[i], &out(row + i, 0));
      hn::SafeCopyN(out.cols - low, Floats(), buffer[i] + kLanes, &out(row + i, low));
    }
  }
  return row;
}

void multiply_panels(FloatView a, const float* panels, MatrixView<float> out, bool accumulate) {
  for (std::size_t col = 0; col < out.cols; col += kPanelWidth) {
    const float* panel = panels + col * a.cols;
    const auto columns = out.slice_cols(col, std::min(out.cols, col + kPanelWidth));
    std::size_t row = multiply_tiles<kTileRows>(a, 0, panel, columns, accumulate);
    row = multiply_tiles<2>(a, row, panel, columns, accumulate);
    multiply_tiles<1>(a, row, panel, columns, accumulate);
  }
}

void fill_panels(FloatView matrix, float* panels) {
  for (std::size_t row = 0; row < matrix.rows; ++row) {
    for (std::size_t col = 0; col < matrix.cols; col += kPanelWidth) {
      const std::size_t used = std::min(kPanelWidth, matrix.cols - col);
      const float* in = &matrix(row, col);
      float* out = panels + col * matrix.rows + row * kPanelWidth;
      const bool whole = used == kPanelWidth && matrix.col_stride == 1;
      for (std::size_t j = 0; j < kPanelWidth; j += kLanes) {
        hn::Store(whole ? hn::LoadU(Floats(), in + j) : hn::Zero(Floats()), Floats(), out + j);
      }
      for (std::size_t j = 0; !whole && j < used; ++j) out[j] = in[j * matrix.col_stride];
    }
  }
}

}  // namespace parcella::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace parcella {

HWY_EXPORT(panel_width);
HWY_EXPORT(multiply_panels);
HWY_EXPORT(fill_panels);

namespace {
/// Rows of `a` that stay in the second-level cache while every panel passes over them.
constexpr std::size_t kRowBlock = 96;
}  // namespace

void PackedMatrix::pack(FloatView matrix) {
  const std::size_t width = HWY_DYNAMIC_DISPATCH(panel_width)();
  rows_ = matrix.rows;
  cols_ = matrix.cols;
  const std::size_t padded_cols = (cols_ + width - 1) / width * width;
  lines_.resize(rows_ * padded_cols * sizeof(float) / sizeof(CacheLine) + 1);
  HWY_DYNAMIC_DISPATCH(fill_panels)(matrix, reinterpret_cast<float*>(lines_.data()));
}

void multiply_block(FloatView a, const PackedMatrix& b, MatrixView<float> out,
                    Accumulate accumulate) {
  for (std::size_t begin = 0; begin < a.rows; begin += kRowBlock) {
    const std::size_t end = std::min(a.rows, begin + kRowBlock);
    HWY_DYNAMIC_DISPATCH(multiply_panels)
    (a.slice_rows(begin, end), b.panels(), out.slice_rows(begin, end),
     accumulate == Accumulate::yes);
  }
}

Matrix<float> multiply(FloatView a, FloatView b) {
  const PackedMatrix packed(b);
  Matrix<float> out(a.rows, b.cols);
  parallel_blocks(a.rows, 4 * kRowBlock, [&](std::size_t begin, std::size_t end) {
    multiply_block(a.slice_rows(begin, end), packed, out.view().slice_rows(begin, end));
  });
  return out;
}

Matrix<double> cross_product(FloatView a, FloatView b) {
  constexpr std::size_t kDepth = 128;
  constexpr std::size_t kSingleRows = 1024;  // Summed in single precision.
  const auto add = [&](std::size_t begin, std::size_t end, double* sums) {
    PackedMatrix packed;
    Matrix<float> share(a.cols, b.cols);
    for (std::size_t row = begin; row < end; row += kDepth) {
      const std::size_t stop = std::min(end, row + kDepth);
      packed.pack(b.slice_rows(row, stop));
      multiply_block(a.slice_rows(row, stop).transposed(), packed, share.view(),
                     (row - begin) % kSingleRows == 0 ? Accumulate::no : Accumulate::yes);
      if (stop < end && (stop - begin) % kSingleRows != 0) continue;
      for (std::size_t j = 0; j < share.flat().size(); ++j) sums[j] += share.data()[j];
    }
  };
  return {a.cols, b.cols, parallel_sum(a.rows, a.cols * b.cols, add, kSingleRows)};
}

}  // namespace parcella
#endif
