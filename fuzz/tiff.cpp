// The layout of pages, tiles and strips, the OME description, masks and patches.

#include "harness.hpp"
#include "parcella/readers/inspect.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  return parcella::try_file("image.tiff", bytes, size, [&](const auto& path) {
    parcella::Journal journal;
    parcella::inspect_inputs({path}, {.um_per_unit = 2, .mask = size % 2 == 0 ? "" : path.string()},
                             journal);
  });
}
