#pragma once

// What the hdf5*.cpp files share. Nothing else includes the library's header.

#define H5_USE_110_API
#include <hdf5.h>

#include <mutex>
#include <utility>

#include "io/hdf5/hdf5.hpp"

namespace parcella::hdf5 {

/// Held around every call into the library, and never across a parallel loop.
class Lock {
 public:
  Lock();

 private:
  std::unique_lock<std::recursive_mutex> held_;
};

/// Owns one of the library's identifiers.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, -1); }

 private:
  hid_t id_;
};

struct FileState {
  FileState() = default;
  FileState(const FileState&) = delete;
  FileState& operator=(const FileState&) = delete;
  ~FileState();

  Handle id{-1};
  int descriptor = -1;  ///< For reading past the library. Only of a file that is not written.
  std::size_t bytes = 0;
};

struct Access {
  static hid_t id(const Node& node) { return *node.object_; }
  static const FileState& file(const Node& node) { return *node.file_; }
  static const std::string& field(const Node& node) { return node.field_; }
  static Node root(std::shared_ptr<FileState> file);
  static Node child(const Node& parent, std::string_view name, hid_t id);
  static Node member(const Node& records, std::string_view name);
};

[[noreturn]] void fail_to_read(const Node& node);
[[noreturn]] void fail_to_write(const Node& node);

hid_t native_type(Number type);
std::size_t bytes_of(Number type);
Handle variable_text_type();

/// Reads numbers on all threads, with a faster decompressor than the library's. Returns false for
/// the layouts, filters and types that it leaves to the library.
bool read_in_parallel(const Node& dataset, Number type, void* values, std::size_t count,
                      std::size_t first_row);

/// LZF comes with h5py, not with the library.
void register_lzf();

}  // namespace parcella::hdf5
