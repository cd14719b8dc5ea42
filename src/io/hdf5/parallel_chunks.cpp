#include <libdeflate.h>
#include <lzf.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <limits>

#include "io/hdf5/handle.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella::hdf5 {
namespace {

constexpr H5Z_filter_t kLzf = 32000;
constexpr std::size_t kBlockBytes = 2 << 20;
constexpr std::size_t kLeastPageBytes = 4096;
constexpr std::size_t kLargestChunk = 256 << 20;

/// Converts `count` stored numbers that lie `stride` bytes apart.
using Convert = void (*)(const char* from, std::size_t stride, void* to, std::size_t count);

/// Saturates as the library does, so that an index out of range does not wrap into range.
template <class To, class From>
To saturate(From value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (std::is_floating_point_v<To>) {
    return static_cast<To>(value);
  } else if constexpr (std::is_floating_point_v<From>) {
    if (!(value > static_cast<From>(Limits::min()))) return Limits::min();
    return value < static_cast<From>(Limits::max()) ? static_cast<To>(value) : Limits::max();
  } else {
    if (std::cmp_less(value, Limits::min())) return Limits::min();
    return std::cmp_greater(value, Limits::max()) ? Limits::max() : static_cast<To>(value);
  }
}

template <class To, class From>
void convert(const char* from, std::size_t stride, void* to, std::size_t count) {
  const auto loop = [&](std::size_t step) {
    for (std::size_t i = 0; i < count; ++i) {
      From value;
      std::memcpy(&value, from + i * step, sizeof(From));
      static_cast<To*>(to)[i] = saturate<To>(value);
    }
  };
  // A constant step lets the compiler use vector instructions.
  stride == sizeof(From) ? loop(sizeof(From)) : loop(stride);
}

template <class To>
Convert converter_from(hid_t stored) {
  const auto is = [&](hid_t type) { return H5Tequal(stored, type) > 0; };
  if (is(H5T_NATIVE_FLOAT)) return convert<To, float>;
  if (is(H5T_NATIVE_DOUBLE)) return convert<To, double>;
  if (is(H5T_NATIVE_INT32)) return convert<To, std::int32_t>;
  if (is(H5T_NATIVE_INT64)) return convert<To, std::int64_t>;
  if (is(H5T_NATIVE_UINT8)) return convert<To, std::uint8_t>;
  if (is(H5T_NATIVE_UINT16)) return convert<To, std::uint16_t>;
  if (is(H5T_NATIVE_UINT32)) return convert<To, std::uint32_t>;
  return nullptr;
}

Convert converter(Number type, hid_t stored) {
  switch (type) {
    case Number::int32:
      return converter_from<std::int32_t>(stored);
    case Number::int64:
      return converter_from<std::int64_t>(stored);
    case Number::float32:
      return converter_from<float>(stored);
    case Number::float64:
      return converter_from<double>(stored);
    default:
      return nullptr;
  }
}

/// Where and how a vector or matrix of numbers is stored.
struct Storage {
  Convert convert = nullptr;
  bool is_verbatim = false;  ///< Whether the stored bytes are the wanted ones.
  std::size_t stride = 0;    ///< The bytes of a number, or of the record that it is part of.
  std::size_t offset = 0;    ///< Of the number within its record.
  std::size_t cols = 1;
  haddr_t address = HADDR_UNDEF;  ///< If it is in one piece.
  hsize_t chunk[2] = {0, 1};
  std::vector<H5Z_filter_t> filters;
};

std::optional<Storage> storage_of(const Node& node, Number type) {
  const Lock lock;
  const hid_t dataset = Access::id(node);
  const Shape shape = node.shape();
  if (Access::file(node).descriptor < 0 || shape.empty() || shape.size() > 2) return std::nullopt;
  Handle stored(H5Dget_type(dataset));
  Storage storage{.stride = H5Tget_size(stored), .cols = shape.size() == 2 ? shape[1] : 1};
  if (const std::string& field = Access::field(node); !field.empty()) {
    // Texts of variable length give a record another size in the file than in memory.
    for (int i = 0; i < H5Tget_nmembers(stored); ++i) {
      const Handle other(H5Tget_member_type(stored, i));
      if (converter(type, other) == nullptr) return std::nullopt;
    }
    const int member = H5Tget_member_index(stored, field.c_str());
    storage.offset = H5Tget_member_offset(stored, member);
    stored = Handle(H5Tget_member_type(stored, member));
  }
  storage.convert = converter(type, stored);
  if (storage.convert == nullptr || storage.offset + H5Tget_size(stored) > storage.stride) {
    return std::nullopt;
  }
  storage.is_verbatim = H5Tequal(stored, native_type(type)) > 0 && storage.stride == bytes_of(type);
  const Handle properties(H5Dget_create_plist(dataset));
  if (H5Pget_external_count(properties) != 0 || H5Pget_layout(properties) == H5D_VIRTUAL) {
    fail_to_read(node);  // Its values would come from other files.
  }
  if (H5Pget_layout(properties) != H5D_CHUNKED) {
    storage.address = H5Dget_offset(dataset);
    return storage.address == HADDR_UNDEF ? std::nullopt : std::optional(storage);
  }
  H5Pget_chunk(properties, static_cast<int>(shape.size()), storage.chunk);
  const double chunk_bytes = 1.0 * storage.chunk[0] * storage.chunk[1] * storage.stride;
  if (chunk_bytes == 0 || chunk_bytes > kLargestChunk) return std::nullopt;
  for (int i = 0; i < H5Pget_nfilters(properties); ++i) {
    const H5Z_filter_t filter =
        H5Pget_filter2(properties, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
    if (filter != H5Z_FILTER_DEFLATE && filter != H5Z_FILTER_SHUFFLE && filter != kLzf) {
      return std::nullopt;
    }
    storage.filters.push_back(filter);
  }
  return storage;
}

void read_contiguous(const Node& node, const Storage& storage, char* values, std::size_t bytes,
                     std::size_t count, std::size_t first) {
  const std::size_t block = std::max<std::size_t>(1, kBlockBytes / storage.stride);
  parallel_blocks(count, block, [&](std::size_t begin, std::size_t end) {
    const std::size_t length = (end - begin) * storage.stride;
    const auto scratch = std::make_unique_for_overwrite<char[]>(storage.is_verbatim ? 0 : length);
    char* target = values + begin * bytes;
    if (pread(Access::file(node).descriptor, storage.is_verbatim ? target : scratch.get(), length,
              static_cast<off_t>(storage.address + (first + begin) * storage.stride)) !=
        static_cast<ssize_t>(length)) {
      fail_to_read(node);
    }
    if (storage.is_verbatim) return;
    storage.convert(scratch.get() + storage.offset, storage.stride, target, end - begin);
  });
}

template <std::size_t kWidth>
void unshuffle_fixed(const char* from, char* to, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t byte = 0; byte < kWidth; ++byte)
      to[i * kWidth + byte] = from[byte * count + i];
  }
}

void unshuffle(const char* from, char* to, std::size_t count, std::size_t width) {
  if (width == 4) return unshuffle_fixed<4>(from, to, count);
  if (width == 8) return unshuffle_fixed<8>(from, to, count);
  for (std::size_t byte = 0; byte < width; ++byte) {
    for (std::size_t i = 0; i < count; ++i) to[i * width + byte] = from[byte * count + i];
  }
}

class ChunkDecoder {
 public:
  ChunkDecoder(const Node& node, const Storage& storage)
      : node_(node),
        storage_(storage),
        bytes_(storage.chunk[0] * storage.chunk[1] * storage.stride) {
    if (!inflater_) throw std::bad_alloc();
  }

  /// Reads a chunk that needs neither decoding nor converting straight to its place.
  bool copy(const hsize_t* corner, char* target) {
    // Under the lock, the system's work on fresh pages would keep the other threads waiting.
    for (std::size_t at = 0; at < bytes_; at += kLeastPageBytes) target[at] = 0;
    const Lock lock;
    const std::size_t stored = stored_bytes(corner);
    if (stored == 0) return false;
    if (stored != bytes_) fail_to_read(node_);
    read_stored(corner, target);
    return true;
  }

  /// The chunk that starts at `corner`, or null if it was never written.
  const char* decode(const hsize_t* corner) {
    std::uint32_t skipped = 0;
    {
      const Lock lock;
      data_.resize(stored_bytes(corner));
      if (data_.empty()) return nullptr;
      skipped = read_stored(corner, data_.data());
    }
    for (std::size_t i = storage_.filters.size(); i-- > 0;) {
      if ((skipped >> i & 1) != 0) continue;
      next_.resize(bytes_);
      if (!undo(storage_.filters[i])) fail_to_read(node_);
      std::swap(data_, next_);
    }
    if (data_.size() != bytes_) fail_to_read(node_);
    return data_.data();
  }

 private:
  std::size_t stored_bytes(const hsize_t* corner) const {
    hsize_t stored = 0;
    if (H5Dget_chunk_storage_size(Access::id(node_), corner, &stored) < 0) return 0;
    if (stored > Access::file(node_).bytes) fail_to_read(node_);
    return stored;
  }

  /// Returns a bit for each filter that the chunk's writer skipped.
  std::uint32_t read_stored(const hsize_t* corner, char* target) const {
    std::uint32_t skipped = 0;
    if (H5Dread_chunk(Access::id(node_), H5P_DEFAULT, corner, &skipped, target) < 0) {
      fail_to_read(node_);
    }
    return skipped;
  }

  bool undo(H5Z_filter_t filter) {
    if (filter == kLzf)
      return lzf_decompress(data_.data(), data_.size(), next_.data(), bytes_) == bytes_;
    if (filter == H5Z_FILTER_DEFLATE) {
      return libdeflate_zlib_decompress(inflater_.get(), data_.data(), data_.size(), next_.data(),
                                        bytes_, nullptr) == LIBDEFLATE_SUCCESS;
    }
    if (data_.size() != bytes_) return false;
    unshuffle(data_.data(), next_.data(), bytes_ / storage_.stride, storage_.stride);
    return true;
  }

  const Node& node_;
  const Storage& storage_;
  std::size_t bytes_;
  std::vector<char> data_;
  std::vector<char> next_;
  std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater_{
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor};
};

bool read_chunks(const Node& node, const Storage& storage, char* values, std::size_t bytes,
                 std::size_t rows, std::size_t first) {
  const std::size_t height = storage.chunk[0];
  const std::size_t width = storage.chunk[1];
  const std::size_t across = (storage.cols + width - 1) / width;
  const std::size_t down = (first + rows - 1) / height - first / height + 1;
  const std::size_t block =
      std::max<std::size_t>(1, kBlockBytes / (height * width * storage.stride));
  const bool is_plain = storage.is_verbatim && storage.filters.empty() && width == storage.cols;
  std::atomic<bool> is_whole = true;
  parallel_blocks(down * across, block, [&](std::size_t begin, std::size_t end) {
    ChunkDecoder decoder(node, storage);
    for (std::size_t index = begin; index < end && is_whole; ++index) {
      const hsize_t corner[2] = {(first / height + index / across) * height,
                                 index % across * width};
      if (is_plain && corner[0] >= first && corner[0] + height <= first + rows) {
        if (!decoder.copy(corner, values + (corner[0] - first) * width * bytes)) is_whole = false;
        continue;
      }
      const char* chunk = decoder.decode(corner);
      if (chunk == nullptr) {
        is_whole = false;
        return;
      }
      const std::size_t top = std::max<std::size_t>(corner[0], first);
      const std::size_t bottom = std::min<std::size_t>(corner[0] + height, first + rows);
      const std::size_t length = std::min<std::size_t>(width, storage.cols - corner[1]);
      const std::size_t rows_at_once = width == storage.cols ? bottom - top : 1;
      for (std::size_t row = top; row < bottom; row += rows_at_once) {
        storage.convert(chunk + (row - corner[0]) * width * storage.stride + storage.offset,
                        storage.stride, values + ((row - first) * storage.cols + corner[1]) * bytes,
                        rows_at_once * length);
      }
    }
  });
  return is_whole;
}

std::size_t lzf_filter(unsigned flags, std::size_t settings, const unsigned* setting,
                       std::size_t length, std::size_t* capacity, void** buffer) {
  if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
  // h5py's third setting is the chunk's size, which is too small for texts of variable length.
  std::size_t room = settings >= 3 && setting[2] != 0 ? setting[2] : *capacity + 1;
  for (; room <= std::numeric_limits<int>::max(); room *= 2) {
    void* plain = H5allocate_memory(room, false);
    if (plain == nullptr) break;
    if (const unsigned produced = lzf_decompress(*buffer, length, plain, room)) {
      H5free_memory(std::exchange(*buffer, plain));
      *capacity = room;
      return produced;
    }
    const bool needs_room = errno == E2BIG;
    H5free_memory(plain);
    if (!needs_room) break;
  }
  return 0;
}

}  // namespace

bool read_in_parallel(const Node& dataset, Number type, void* values, std::size_t count,
                      std::size_t first_row) {
  const auto storage = storage_of(dataset, type);
  if (!storage) return false;
  char* target = static_cast<char*>(values);
  if (storage->address == HADDR_UNDEF) {
    return read_chunks(dataset, *storage, target, bytes_of(type), count / storage->cols, first_row);
  }
  read_contiguous(dataset, *storage, target, bytes_of(type), count, first_row * storage->cols);
  return true;
}

void register_lzf() {
  // Where h5py shares the library, its filter, which can also compress, must stay.
  if (H5Zfilter_avail(kLzf) > 0) return;
  static const H5Z_class2_t filter{H5Z_CLASS_T_VERS, kLzf,    0,         1, "lzf",
                                   nullptr,          nullptr, lzf_filter};
  H5Zregister(&filter);
}

}  // namespace parcella::hdf5
