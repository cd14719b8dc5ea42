#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "io/hdf5/handle.hpp"
#include "parcella/core/error.hpp"

namespace parcella::hdf5 {
namespace {

std::recursive_mutex& library_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

Handle access_properties() {
  Handle properties(H5Pcreate(H5P_FILE_ACCESS));
#if H5_VERSION_GE(1, 10, 7)
  // Network file systems refuse locks, and a notebook that has the file open would hold one.
  H5Pset_file_locking(properties, false, true);
#endif
  return properties;
}

Node open_for_writing(const std::filesystem::path& file, bool exists) {
  const Lock lock;
  const Handle properties = access_properties();
  // A buffered write would fail where nothing checks: as its dataset is closed.
  H5Pset_sieve_buf_size(properties, 0);
  auto state = std::make_shared<FileState>();
  state->id = Handle(exists ? H5Fopen(file.c_str(), H5F_ACC_RDWR, properties)
                            : H5Fcreate(file.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, properties));
  if (state->id < 0) {
    fail("{} cannot be written; check the free space and the folder's permissions",
         file.filename().string());
  }
  state->bytes = std::filesystem::file_size(file);
  return Access::root(std::move(state));
}

bool is_own_link(hid_t group, const std::string& name) {
  H5L_info_t link;
  return H5Lexists(group, name.c_str(), H5P_DEFAULT) > 0 &&
         H5Lget_info(group, name.c_str(), &link, H5P_DEFAULT) >= 0 && link.type == H5L_TYPE_HARD;
}

}  // namespace

Lock::Lock() : held_(library_mutex()) {
  [[maybe_unused]] static const bool ready = [] {
    // The library's own clean-up crashes on a file that a full disk kept it from closing.
    H5dont_atexit();
    register_lzf();
    return true;
  }();
  thread_local const herr_t silenced [[maybe_unused]] = H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Handle::~Handle() {
  if (id_ < 0) return;
  const Lock lock;
  H5Idec_ref(id_);
}

FileState::~FileState() {
  if (descriptor >= 0) ::close(descriptor);
}

Node Access::root(std::shared_ptr<FileState> file) {
  Node node;
  node.object_ = std::make_shared<const Handle>(H5Oopen(file->id, "/", H5P_DEFAULT));
  node.file_ = std::move(file);
  if (*node.object_ < 0) fail_to_read(node);
  return node;
}

Node Access::child(const Node& parent, std::string_view name, hid_t id) {
  Node node = parent;
  node.object_ = std::make_shared<const Handle>(id);
  if (!node.path_.empty()) node.path_ += '/';
  node.path_ += name;
  return node;
}

Node Access::member(const Node& records, std::string_view name) {
  Node node = records;
  node.field_ = name;
  node.path_ += "/" + node.field_;
  return node;
}

void fail_to_read(const Node& node) {
  fail(
      "'{}' cannot be read: the file is damaged or uses a compression other than gzip and LZF; "
      "copy or export it again",
      node.path());
}

void fail_to_write(const Node& node) {
  fail("writing '/{}' of an HDF5 file failed ({}); check the free space on the disk", node.path(),
       std::strerror(errno));
}

Node Node::open(const std::filesystem::path& file) {
  const Lock lock;
  auto state = std::make_shared<FileState>();
  state->descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (state->descriptor < 0) fail("it cannot be opened ({}); check the path", std::strerror(errno));
  state->bytes = std::filesystem::file_size(file);
  state->id = Handle(H5Fopen(file.c_str(), H5F_ACC_RDONLY, access_properties()));
  if (state->id < 0) {
    fail("it is truncated, damaged or not an HDF5 file; copy or export it again");
  }
  return Access::root(std::move(state));
}

Node Node::create(const std::filesystem::path& file) {
  return open_for_writing(file, false);
}

Node Node::update(const std::filesystem::path& file) {
  return open_for_writing(file, true);
}

void Node::close() {
  const Lock lock;
  object_.reset();
  if (H5Fflush(file_->id, H5F_SCOPE_LOCAL) < 0 || H5Fclose(file_->id.release()) < 0) {
    fail_to_write(*this);
  }
}

bool Node::is_group() const {
  const Lock lock;
  return H5Iget_type(*object_) == H5I_GROUP;
}

std::vector<std::string> Node::names() const {
  const Lock lock;
  std::vector<std::string> names;
  if (is_group()) {
    const auto add = [](hid_t, const char* name, const H5L_info_t* link, void* list) {
      if (link->type == H5L_TYPE_HARD) static_cast<decltype(names)*>(list)->emplace_back(name);
      return 0;
    };
    if (H5Literate(*object_, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names) < 0) {
      fail_to_read(*this);
    }
  } else if (field_.empty() && holds() == Holds::records) {
    const Handle type(H5Dget_type(*object_));
    for (int i = 0; i < H5Tget_nmembers(type); ++i) {
      char* name = H5Tget_member_name(type, i);
      names.emplace_back(name);
      H5free_memory(name);
    }
  }
  return names;
}

std::optional<Node> Node::find(std::string_view path) const {
  const Lock lock;
  if (!is_group()) {
    const auto fields = names();
    if (std::find(fields.begin(), fields.end(), path) == fields.end()) return std::nullopt;
    return Access::member(*this, path);
  }
  const std::string name(path.substr(0, path.find('/')));
  if (name.empty() || !is_own_link(*object_, name)) return std::nullopt;
  const Node child = Access::child(*this, name, H5Oopen(*object_, name.c_str(), H5P_DEFAULT));
  if (*child.object_ < 0) fail_to_read(child);
  return name.size() == path.size() ? child : child.find(path.substr(name.size() + 1));
}

Node Node::at(std::string_view path) const {
  const auto node = find(path);
  if (!node) fail("'{}/{}' is missing; check that the export is complete", path_, path);
  return *node;
}

hid_t native_type(Number type) {
  switch (type) {
    case Number::int8:
      return H5T_NATIVE_INT8;
    case Number::int32:
      return H5T_NATIVE_INT32;
    case Number::int64:
      return H5T_NATIVE_INT64;
    case Number::float32:
      return H5T_NATIVE_FLOAT;
    default:
      return H5T_NATIVE_DOUBLE;
  }
}

std::size_t bytes_of(Number type) {
  return type == Number::int8 ? 1 : type == Number::int32 || type == Number::float32 ? 4 : 8;
}

Handle variable_text_type() {
  Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  return type;
}

bool is_hdf5(const std::filesystem::path& file) {
  std::string start(8, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), 8);
  return start == "\x89HDF\r\n\x1a\n";
}

}  // namespace parcella::hdf5
