// Delimited text in every dialect, and all that is read through it from one file: cell tables, the
// imaging programs' tables, GEM files and transcripts.

#include "harness.hpp"
#include "parcella/readers/inspect.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  return parcella::try_file("cells", bytes, size, [&](const auto& path) {
    parcella::Journal journal;
    // Wide patches, so that far positions within the limits take the fuzzer's memory less often.
    parcella::inspect_inputs({path},
                             {.bin_size = size % 4 == 0 ? std::nullopt : std::optional(1000),
                              .split_cores = size % 3 == 0},
                             journal);
  });
}
