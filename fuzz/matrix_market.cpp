#include "io/text/matrix_market.hpp"

#include "harness.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  return parcella::try_file("matrix.mtx", bytes, size, [](const auto& path) {
    const parcella::Values values = parcella::read_matrix_market(path, 700, 5);
    try {
      if (parcella::Values::sparse(5, values.offsets, values.columns, values.data).data.size() ==
          values.data.size())
        return;
    } catch (const parcella::InputError&) {
      // What the reader accepts must be a valid matrix, without repeated entries.
    }
    std::abort();
  });
}
