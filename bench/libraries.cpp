// What libraries.py times, as C functions for ctypes. Failures end the process.

#include "io/hdf5/handle.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"

#pragma GCC visibility push(default)
extern "C" {

/// out = a · b, for a of rows × depth and b of depth × cols.
void product(const float* a, const float* b, float* out, int rows, int depth, int cols) {
  const std::size_t m = rows;
  const std::size_t k = depth;
  const std::size_t n = cols;
  parcella::multiply_block({a, m, k, k}, parcella::PackedMatrix({b, k, n, n}), {out, m, n, n});
}

/// Reads the dataset "values" of a file with Parcella's decoder.
void read_with_decoder(const char* file, float* out, int threads) {
  const auto node = parcella::hdf5::Node::open(file).at("values");
  parcella::run_with_threads(threads, {}, [&] { node.read_into<float>({out, node.size()}); });
}

void read_with_library(const char* file, float* out) {
  const auto node = parcella::hdf5::Node::open(file).at("values");
  const hid_t id = parcella::hdf5::Access::id(node);
  if (H5Dread(id, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, out) < 0) {
    parcella::hdf5::fail_to_read(node);
  }
}
}
#pragma GCC visibility pop
