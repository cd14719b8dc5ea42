#include "io/geojson.hpp"

#include "harness.hpp"
#include "readers/reader.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace parcella;
  return try_file("regions.geojson", bytes, size, [](const auto& path) {
    for_each_shape(path, [](Shape&& shape) { centroid(shape); });
    Dataset cells{.cell_ids = {"a", "b", "c"},
                  .samples = {{0, 0, 0}, {"sample"}},
                  .coordinates = {3, 2, std::vector<double>{1, 1, 5, 5, 20, 3}},
                  .values = Values::dense(Matrix<float>(3, 1))};
    Input input{{}, {.exclude_regions = path.string()}};
    exclude_regions(cells, input);
  });
}
