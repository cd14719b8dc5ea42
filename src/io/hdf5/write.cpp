#include "io/hdf5/handle.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella::hdf5 {
namespace {

Handle space_of(const Shape& shape) {
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  return Handle(shape.empty()
                    ? H5Screate(H5S_SCALAR)
                    : H5Screate_simple(static_cast<int>(shape.size()), extents.data(), nullptr));
}

/// As h5py stores NumPy's booleans.
Handle boolean_type() {
  Handle type(H5Tenum_create(H5T_NATIVE_INT8));
  for (const std::int8_t value : {0, 1})
    H5Tenum_insert(type, value == 0 ? "FALSE" : "TRUE", &value);
  return type;
}

std::vector<const char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  return pointers;
}

Node write_dataset(const Node& group, const std::string& name, hid_t type, const void* values,
                   const Shape& shape) {
  const Handle properties(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_obj_track_times(properties, false);  // The same data gives the same bytes.
  const Handle space = space_of(shape);
  Node dataset = Access::child(group, name,
                               H5Dcreate2(Access::id(group), name.c_str(), type, space, H5P_DEFAULT,
                                          properties, H5P_DEFAULT));
  const hid_t id = Access::id(dataset);
  if (id < 0 || (H5Sget_simple_extent_npoints(space) > 0 &&
                 H5Dwrite(id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0)) {
    fail_to_write(dataset);
  }
  return dataset;
}

void write_attribute(const Node& node, const std::string& name, hid_t type, const void* values,
                     const Shape& shape) {
  const hid_t owner = Access::id(node);
  if (H5Aexists(owner, name.c_str()) > 0) H5Adelete(owner, name.c_str());
  const Handle attribute(
      H5Acreate2(owner, name.c_str(), type, space_of(shape), H5P_DEFAULT, H5P_DEFAULT));
  if (attribute < 0 || (shape != Shape{0} && H5Awrite(attribute, type, values) < 0)) {
    fail_to_write(node);
  }
}

}  // namespace

Node Node::add_group(const std::string& name) const {
  const Lock lock;
  // Only a group that tracks its attributes' order can have one above 64 kB: 4,000 column names.
  const Handle properties(H5Pcreate(H5P_GROUP_CREATE));
  H5Pset_attr_creation_order(properties, H5P_CRT_ORDER_TRACKED);
  H5Pset_obj_track_times(properties, false);
  Node group = Access::child(
      *this, name, H5Gcreate2(*object_, name.c_str(), H5P_DEFAULT, properties, H5P_DEFAULT));
  if (*group.object_ < 0) fail_to_write(group);
  return group;
}

Node Node::write_numbers(const std::string& name, Number type, const void* values,
                         const Shape& shape) const {
  check_interrupt();
  const Lock lock;
  return write_dataset(*this, name, native_type(type), values, shape);
}

Node Node::write(const std::string& name, const std::vector<std::string>& texts) const {
  const Lock lock;
  return write_dataset(*this, name, variable_text_type(), pointers_to(texts).data(),
                       {texts.size()});
}

Node Node::write_text(const std::string& name, const std::string& text) const {
  const Lock lock;
  const char* pointer = text.c_str();
  return write_dataset(*this, name, variable_text_type(), &pointer, {});
}

Node Node::write_booleans(const std::string& name, const std::int8_t* values,
                          const Shape& shape) const {
  const Lock lock;
  return write_dataset(*this, name, boolean_type(), values, shape);
}

void Node::copy(const Node& source, const std::string& name) const {
  const Lock lock;
  if (H5Ocopy(*source.object_, ".", *object_, name.c_str(), H5P_DEFAULT, H5P_DEFAULT) < 0) {
    fail_to_write(*this);
  }
}

void Node::rename(const std::string& from, const std::string& to) const {
  const Lock lock;
  if (H5Lmove(*object_, from.c_str(), *object_, to.c_str(), H5P_DEFAULT, H5P_DEFAULT) < 0) {
    fail_to_write(*this);
  }
}

void Node::remove(const std::string& name) const {
  const Lock lock;
  if (has(name) && H5Ldelete(*object_, name.c_str(), H5P_DEFAULT) < 0) fail_to_write(*this);
}

void Node::set_attribute(const std::string& name, const std::string& text) const {
  const Lock lock;
  const char* pointer = text.c_str();
  write_attribute(*this, name, variable_text_type(), &pointer, {});
}

void Node::set_attribute(const std::string& name, const std::vector<std::string>& texts) const {
  const Lock lock;
  write_attribute(*this, name, variable_text_type(), pointers_to(texts).data(), {texts.size()});
}

void Node::set_attribute(const std::string& name, double number) const {
  const Lock lock;
  write_attribute(*this, name, H5T_NATIVE_DOUBLE, &number, {});
}

void Node::set_attribute(const std::string& name, const std::vector<std::int64_t>& integers) const {
  const Lock lock;
  write_attribute(*this, name, H5T_NATIVE_INT64, integers.data(), {integers.size()});
}

void Node::set_flag(const std::string& name, bool value) const {
  const Lock lock;
  const std::int8_t flag = value ? 1 : 0;
  write_attribute(*this, name, boolean_type(), &flag, {});
}

}  // namespace parcella::hdf5
