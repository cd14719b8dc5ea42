// Parcella's decoder of HDF5 chunks. The HDF5 library writes a sound file of the layout that the
// first bytes choose; one chunk is then replaced by arbitrary bytes. What the decoder accepts must
// be what the library reads.

#include <fuzzer/FuzzedDataProvider.h>
#include <lzf.h>

#include <algorithm>
#include <cstdlib>

#include "harness.hpp"
#include "io/hdf5/handle.hpp"

namespace parcella::hdf5 {
namespace {

constexpr H5Z_filter_t kLzf = 32000;

/// The encoding half of h5py's filter, which Parcella lacks.
std::size_t compress_lzf(unsigned /*flags*/, std::size_t /*settings*/, const unsigned* /*setting*/,
                         std::size_t length, std::size_t* /*capacity*/, void** buffer) {
  std::vector<char> packed(length);
  const std::size_t produced = lzf_compress(*buffer, length, packed.data(), length);
  std::copy_n(packed.data(), produced, static_cast<char*>(*buffer));
  return produced;  // With 0, the library stores the chunk as it is and marks the filter skipped.
}

/// The field "value" of a record, or else the number alone.
Handle stored_type(hid_t number, bool is_record) {
  if (!is_record) return Handle(H5Tcopy(number));
  Handle record(H5Tcreate(H5T_COMPOUND, 1 + H5Tget_size(number)));
  H5Tinsert(record, "other", 0, H5T_NATIVE_UINT8);
  H5Tinsert(record, "value", 1, number);
  return record;
}

void write_dataset(const std::filesystem::path& path, FuzzedDataProvider& input) {
  const hid_t number = input.PickValueInArray({H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE,
                                               H5T_NATIVE_INT32, H5T_NATIVE_INT64, H5T_NATIVE_UINT8,
                                               H5T_NATIVE_UINT16, H5T_NATIVE_UINT32});
  const Handle type = stored_type(number, input.ConsumeBool());
  const int rank = input.ConsumeIntegralInRange(1, 2);
  hsize_t shape[2] = {1, 1};
  hsize_t chunk[2] = {1, 1};
  hsize_t corner[2] = {0, 0};
  for (int axis = 0; axis < rank; ++axis) {
    shape[axis] = input.ConsumeIntegralInRange(1, 24);
    chunk[axis] = input.ConsumeIntegralInRange(1, 30);
    corner[axis] = input.ConsumeIntegralInRange<hsize_t>(0, shape[axis] - 1);
    corner[axis] -= corner[axis] % chunk[axis];
  }
  const Handle layout(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_chunk(layout, rank, chunk);
  if (input.ConsumeBool()) H5Pset_shuffle(layout);
  const int compression = input.ConsumeIntegralInRange(0, 2);
  if (compression == 1) H5Pset_deflate(layout, 1);
  if (compression == 2) H5Pset_filter(layout, kLzf, H5Z_FLAG_OPTIONAL, 0, nullptr);
  const bool is_filled = input.ConsumeBool();
  const auto skipped_filters = input.ConsumeIntegral<std::uint8_t>();
  const std::string damage = H5Pget_nfilters(layout) > 0 ? input.ConsumeRandomLengthString() : "";

  const hsize_t unlimited[2] = {H5S_UNLIMITED, H5S_UNLIMITED};  // Lets a chunk exceed the shape.
  const Handle space(H5Screate_simple(rank, shape, unlimited));
  const Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
  const Handle dataset(H5Dcreate2(file, "values", type, space, H5P_DEFAULT, layout, H5P_DEFAULT));
  if (dataset < 0) std::abort();
  std::vector<char> values = input.ConsumeRemainingBytes<char>();
  values.resize(shape[0] * shape[1] * H5Tget_size(type));
  if (is_filled) H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
  if (damage.empty()) return;
  H5Dflush(dataset);
  H5Dwrite_chunk(dataset, H5P_DEFAULT, skipped_filters, corner, damage.size(), damage.data());
}

template <class T>
bool decode(const Node& node, std::size_t first_row, std::vector<T>& values) {
  const Shape shape = node.shape();
  values.resize(node.size() / shape[0] * (shape[0] - first_row));
  return read_in_parallel(node, number_of<T>(), values.data(), values.size(), first_row);
}

void check_dataset(const std::filesystem::path& path, std::size_t some_row) {
  const Node dataset = Node::open(path).at("values");
  const bool is_record = dataset.holds() == Holds::records;
  const Node node = is_record ? dataset.at("value") : dataset;
  std::vector<std::int32_t> integers;
  decode(node, some_row % node.shape()[0], integers);
  std::vector<double> ours;
  if (!decode(node, 0, ours)) return;

  const Handle record(H5Tcreate(H5T_COMPOUND, sizeof(double)));
  H5Tinsert(record, "value", 0, H5T_NATIVE_DOUBLE);
  const hid_t wanted = is_record ? hid_t{record} : H5T_NATIVE_DOUBLE;
  std::vector<double> theirs(ours.size());
  if (H5Dread(Access::id(node), wanted, H5S_ALL, H5S_ALL, H5P_DEFAULT, theirs.data()) < 0) return;
  const auto is_same = [](double a, double b) { return a == b || (a != a && b != b); };
  if (!std::ranges::equal(ours, theirs, is_same)) std::abort();
}

}  // namespace
}  // namespace parcella::hdf5

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace parcella::hdf5;
  return parcella::try_file("values.h5", bytes, 0, [&](const auto& path) {
    const Lock lock;
    static const H5Z_class2_t encoder{H5Z_CLASS_T_VERS, kLzf,    1,           0, "lzf",
                                      nullptr,          nullptr, compress_lzf};
    H5Zregister(&encoder);
    FuzzedDataProvider input(bytes, size);
    write_dataset(path, input);
    H5Zunregister(kLzf);
    register_lzf();
    check_dataset(path, size);
  });
}
