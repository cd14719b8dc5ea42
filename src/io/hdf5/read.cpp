#include <cstring>
#include <memory_resource>

#include "io/buffer.hpp"
#include "io/hdf5/handle.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella::hdf5 {
namespace {

/// Deflate cannot shrink anything to less than a 1032nd.
constexpr double kMostCompression = 1100;
constexpr double kBytesNeverDoubted = 64 << 20;
constexpr std::size_t kTextsAtOnce = 1 << 16;

/// The type of a dataset or field. A field may be an array.
Handle stored_type(const Node& node) {
  Handle type(H5Dget_type(Access::id(node)));
  if (type < 0) fail("'{}' is not an array; export the file again", node.path());
  if (Access::field(node).empty()) return type;
  return Handle(H5Tget_member_type(type, H5Tget_member_index(type, Access::field(node).c_str())));
}

Handle element_type(const Node& node) {
  Handle type = stored_type(node);
  return H5Tget_class(type) == H5T_ARRAY ? Handle(H5Tget_super(type)) : std::move(type);
}

/// `element` as the library must be asked for it: inside the node's array and record, if any.
Handle memory_type(const Node& node, hid_t element) {
  const Handle stored = stored_type(node);
  Handle type(H5Tcopy(element));
  if (H5Tget_class(stored) == H5T_ARRAY) {
    hsize_t extents[H5S_MAX_RANK];
    const int rank = H5Tget_array_dims2(stored, extents);
    type = Handle(H5Tarray_create2(element, rank, extents));
  }
  if (Access::field(node).empty()) return type;
  Handle record(H5Tcreate(H5T_COMPOUND, H5Tget_size(type)));
  H5Tinsert(record, Access::field(node).c_str(), 0, type);
  return record;
}

void read_rows(const Node& node, hid_t element, void* values, std::size_t first, std::size_t rows,
               hid_t transfer = H5P_DEFAULT) {
  const Handle source(H5Dget_space(Access::id(node)));
  hsize_t start[H5S_MAX_RANK] = {first};
  hsize_t extents[H5S_MAX_RANK];
  const int rank = H5Sget_simple_extent_dims(source, extents, nullptr);
  extents[0] = rows;
  if (rank > 0) H5Sselect_hyperslab(source, H5S_SELECT_SET, start, nullptr, extents, nullptr);
  const Handle target(rank > 0 ? H5Screate_simple(rank, extents, nullptr) : H5Screate(H5S_SCALAR));
  if (H5Dread(Access::id(node), memory_type(node, element), target, source, transfer, values) < 0) {
    fail_to_read(node);
  }
}

/// Appends `count` texts of `type`, which read(buffer) fetches.
template <class Read>
void append_texts(std::vector<std::string>& texts, hid_t type, std::size_t count, Read&& read) {
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> pointers(count);
    read(pointers.data());
    for (const char* text : pointers) texts.emplace_back(text == nullptr ? "" : text);
    return;
  }
  const std::size_t width = H5Tget_size(type);
  std::vector<char> characters(count * width);
  read(characters.data());
  for (std::size_t i = 0; i < count; ++i) {
    const char* text = characters.data() + i * width;
    texts.emplace_back(text, strnlen(text, width));
  }
}

template <class T>
std::vector<std::string> spell(const std::vector<T>& numbers) {
  std::vector<std::string> texts;
  texts.reserve(numbers.size());
  for (const T number : numbers) texts.push_back(fmt::to_string(number));
  return texts;
}

struct Attribute {
  Attribute(const Node& node, const std::string& name) {
    const hid_t owner = Access::id(node);
    if (!Access::field(node).empty() || H5Aexists(owner, name.c_str()) <= 0) return;
    id = Handle(H5Aopen(owner, name.c_str(), H5P_DEFAULT));
    type = Handle(H5Aget_type(id));
    space = Handle(H5Aget_space(id));
    kind = H5Tget_class(type);
    count = std::max<hssize_t>(0, H5Sget_simple_extent_npoints(space));
    if (count > Access::file(node).bytes) fail_to_read(node);
  }

  Handle id{-1};
  Handle type{-1};
  Handle space{-1};
  H5T_class_t kind = H5T_NO_CLASS;
  std::size_t count = 0;
};

}  // namespace

Holds Node::holds() const {
  const Lock lock;
  if (H5Iget_type(*object_) != H5I_DATASET) return Holds::other;
  switch (H5Tget_class(element_type(*this))) {
    case H5T_INTEGER:
      return Holds::integers;
    case H5T_FLOAT:
      return Holds::reals;
    case H5T_ENUM:
      return Holds::booleans;
    case H5T_STRING:
      return Holds::texts;
    case H5T_COMPOUND:
      return Holds::records;
    default:
      return Holds::other;
  }
}

Shape Node::shape() const {
  const Lock lock;
  const Handle type = stored_type(*this);
  const Handle space(H5Dget_space(*object_));
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  hsize_t extents[H5S_MAX_RANK];
  Shape shape(extents, extents + std::max(0, H5Sget_simple_extent_dims(space, extents, nullptr)));
  if (H5Tget_class(type) == H5T_ARRAY) {
    shape.insert(shape.end(), extents, extents + std::max(0, H5Tget_array_dims2(type, extents)));
  }
  return shape;
}

std::size_t Node::size() const {
  const Lock lock;
  double count = 1;
  for (const std::size_t extent : shape()) count *= static_cast<double>(extent);
  const double bytes = count * static_cast<double>(H5Tget_size(element_type(*this)));
  if (bytes > kBytesNeverDoubted) {
    const double stored = std::min<std::size_t>(H5Dget_storage_size(*object_), file_->bytes);
    if (bytes > kMostCompression * stored) {
      fail(
          "'{}' claims {:.0f} values, but {:.0f} bytes are stored; the file is damaged, so export "
          "it again",
          path_, count, stored);
    }
  }
  check_memory(count * (holds() == Holds::texts ? sizeof(std::string) : sizeof(float)), path_);
  return static_cast<std::size_t>(count);
}

std::pair<std::size_t, std::size_t> Node::matrix_shape() const {
  const Shape extents = shape();
  if (extents.size() != 2) {
    fail("'{}' has {} dimensions, where a matrix has 2; export it again", path_, extents.size());
  }
  return {extents[0], extents[1]};
}

void Node::read_numbers(Number type, void* values, std::size_t count, std::size_t first) const {
  const Holds content = holds();
  if (content != Holds::integers && content != Holds::reals && content != Holds::booleans) {
    fail("'{}' does not hold numbers; export it again", path_);
  }
  if (count == 0) return;
  const Shape extents = shape();
  std::size_t width = 1;
  for (std::size_t axis = 1; axis < extents.size(); ++axis) width *= extents[axis];
  if (width == 0 || count % width != 0 ||
      first + count / width > (extents.empty() ? 1 : extents[0])) {
    fail("'{}' is shorter than the rest of the file says; export it again", path_);
  }
  if (read_in_parallel(*this, type, values, count, first)) return;
  const Lock lock;
  read_rows(*this, native_type(type), values, first, count / width);
}

std::vector<std::string> Node::read_texts() const {
  if (holds() == Holds::integers) return spell(read<std::int64_t>());
  if (holds() == Holds::booleans) {
    std::vector<std::string> texts;
    for (const auto flag : read<std::int8_t>()) texts.emplace_back(flag != 0 ? "True" : "False");
    return texts;
  }
  if (holds() != Holds::texts) return spell(read<double>());
  std::vector<std::string> texts;
  texts.reserve(size());
  const std::size_t count = shape().size() > 1 ? shape()[0] : size();
  for (std::size_t first = 0; first < count; first += kTextsAtOnce) {
    check_interrupt();
    const Lock lock;
    // One arena spares an allocation and a release for each text.
    std::pmr::monotonic_buffer_resource arena;
    const auto allocate = [](std::size_t bytes, void* memory) noexcept -> void* {
      try {
        return static_cast<std::pmr::memory_resource*>(memory)->allocate(bytes + 1, 1);
      } catch (const std::bad_alloc&) {
        return nullptr;
      }
    };
    const Handle transfer(H5Pcreate(H5P_DATASET_XFER));
    H5Pset_vlen_mem_manager(transfer, allocate, &arena, [](void*, void*) {}, nullptr);
    const Handle type = element_type(*this);
    const std::size_t rows = std::min(kTextsAtOnce, count - first);
    append_texts(texts, type, rows * (size() / count),
                 [&](void* buffer) { read_rows(*this, type, buffer, first, rows, transfer); });
  }
  return texts;
}

std::vector<std::string> Node::text_attributes(const std::string& name) const {
  const Lock lock;
  const Attribute attribute(*this, name);
  std::vector<std::string> texts;
  if (attribute.kind != H5T_STRING || attribute.count == 0) return texts;
  std::vector<char*> allocated;
  append_texts(texts, attribute.type, attribute.count, [&](auto* buffer) {
    if (H5Aread(attribute.id, attribute.type, buffer) < 0) fail_to_read(*this);
    if constexpr (std::is_same_v<decltype(buffer), char**>) {
      allocated.assign(buffer, buffer + attribute.count);
    }
  });
  for (char* text : allocated) H5free_memory(text);
  return texts;
}

std::string Node::text_attribute(const std::string& name) const {
  const auto texts = text_attributes(name);
  return texts.empty() ? std::string() : texts[0];
}

std::vector<double> Node::number_attributes(const std::string& name) const {
  const Lock lock;
  const Attribute attribute(*this, name);
  const bool is_number =
      attribute.kind == H5T_INTEGER || attribute.kind == H5T_FLOAT || attribute.kind == H5T_ENUM;
  std::vector<double> numbers(is_number ? attribute.count : 0);
  if (!numbers.empty() && H5Aread(attribute.id, H5T_NATIVE_DOUBLE, numbers.data()) < 0) {
    fail_to_read(*this);
  }
  return numbers;
}

std::optional<double> Node::number_attribute(const std::string& name) const {
  const auto numbers = number_attributes(name);
  return numbers.empty() ? std::nullopt : std::optional(numbers[0]);
}

std::optional<Node> Node::referenced_by(const std::string& attribute) const {
  const Lock lock;
  const Attribute found(*this, attribute);
  if (found.kind != H5T_REFERENCE || found.count != 1) return std::nullopt;
  hobj_ref_t reference{};
  if (H5Aread(found.id, H5T_STD_REF_OBJ, &reference) < 0) fail_to_read(*this);
  const hid_t target = H5Rdereference2(*object_, H5P_DEFAULT, H5R_OBJECT, &reference);
  if (target < 0) fail_to_read(*this);
  return Access::child(*this, attribute, target);
}

}  // namespace parcella::hdf5
