#include "io/text/matrix_market.hpp"

#include "harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  return parcella::try_file("matrix.mtx", bytes, size, [](const auto& path) {
    const parcella::Values values = parcella::read_matrix_market(path, 700, 5);
    // What the reader accepts must be a valid matrix, without repeated entries.
    try {
      const auto checked = parcella::Values::sparse(5, values.offsets, values.columns, values.data);
      if (checked.data.size() != values.data.size()) std::abort();
    } catch (const parcella::InputError&) {
      std::abort();
    }
  });
}
