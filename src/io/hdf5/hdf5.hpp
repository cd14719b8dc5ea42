#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "parcella/core/matrix.hpp"

namespace parcella::hdf5 {

using Shape = std::vector<std::size_t>;

/// The number types that can be read and written. Reading converts from any other.
enum class Number { int8, int32, int64, float32, float64 };

template <class T>
constexpr Number number_of() {
  if constexpr (std::is_same_v<T, std::int8_t>) return Number::int8;
  if constexpr (std::is_same_v<T, std::int32_t>) return Number::int32;
  if constexpr (std::is_same_v<T, std::int64_t>) return Number::int64;
  if constexpr (std::is_same_v<T, float>) return Number::float32;
  if constexpr (std::is_same_v<T, double>) return Number::float64;
}

enum class Holds { integers, reals, booleans, texts, records, other };

struct FileState;
class Handle;

/// A file's root, a group, a dataset, or one field of a dataset of records. Copies are cheap, and
/// keep the file open. Every call holds one process-wide lock, since not every build of the HDF5
/// library has its own. A failure is an InputError that names the element, but not the file.
class Node {
 public:
  static Node open(const std::filesystem::path& file);
  static Node create(const std::filesystem::path& file);
  static Node update(const std::filesystem::path& file);
  /// Must be called on a written file's root, when no other node of it is left: the last bytes are
  /// written here, and a failure to write them is an error.
  void close();

  const std::string& path() const { return path_; }
  bool is_group() const;
  /// A group's members, or the fields of a dataset of records.
  std::vector<std::string> names() const;
  /// `path` may have slashes. Links to other files are not followed.
  std::optional<Node> find(std::string_view path) const;
  Node at(std::string_view path) const;
  bool has(std::string_view path) const { return find(path).has_value(); }

  // Datasets.

  Holds holds() const;
  Shape shape() const;  ///< Empty for a scalar.
  /// The number of values. Throws if the file cannot hold that many, or memory could not.
  std::size_t size() const;

  template <class T>
  std::vector<T> read() const {
    std::vector<T> values(size());
    read_into<T>(values);
    return values;
  }
  /// Fills `values` with whole rows, from row `first` on.
  template <class T>
  void read_into(std::span<T> values, std::size_t first = 0) const {
    read_numbers(number_of<T>(), values.data(), values.size(), first);
  }
  template <class T>
  Matrix<T> read_matrix() const {
    const auto [rows, cols] = matrix_shape();
    return {rows, cols, read<T>()};
  }
  std::pair<std::size_t, std::size_t> matrix_shape() const;
  /// Row by row. Numbers are spelled out.
  std::vector<std::string> read_texts() const;

  // Attributes. One that is absent, or of the other type, is empty.

  std::vector<std::string> text_attributes(const std::string& name) const;
  std::string text_attribute(const std::string& name) const;
  std::vector<double> number_attributes(const std::string& name) const;
  std::optional<double> number_attribute(const std::string& name) const;
  std::optional<Node> referenced_by(const std::string& attribute) const;

  // Writing.

  Node add_group(const std::string& name) const;
  template <class T>
  Node write(const std::string& name, const T* values, const Shape& shape) const {
    return write_numbers(name, number_of<T>(), values, shape);
  }
  template <class T>
  Node write(const std::string& name, const std::vector<T>& values) const {
    return write(name, values.data(), {values.size()});
  }
  template <class T>
  Node write(const std::string& name, const Matrix<T>& matrix) const {
    return write(name, matrix.data(), {matrix.rows(), matrix.cols()});
  }
  Node write(const std::string& name, const std::vector<std::string>& texts) const;
  Node write_text(const std::string& name, const std::string& text) const;
  Node write_booleans(const std::string& name, const std::int8_t* values, const Shape& shape) const;
  /// Copies an element of any file, with all that is in it.
  void copy(const Node& source, const std::string& name) const;
  void rename(const std::string& from, const std::string& to) const;
  /// Does nothing if there is no such member.
  void remove(const std::string& name) const;

  void set_attribute(const std::string& name, const std::string& text) const;
  void set_attribute(const std::string& name, const std::vector<std::string>& texts) const;
  void set_attribute(const std::string& name, double number) const;
  void set_attribute(const std::string& name, const std::vector<std::int64_t>& integers) const;
  void set_flag(const std::string& name, bool value) const;

 private:
  friend struct Access;

  void read_numbers(Number type, void* values, std::size_t count, std::size_t first) const;
  Node write_numbers(const std::string& name, Number type, const void* values,
                     const Shape& shape) const;

  std::shared_ptr<FileState> file_;
  std::shared_ptr<const Handle> object_;
  std::string path_;
  std::string field_;
};

/// Whether the file starts as an HDF5 file does.
bool is_hdf5(const std::filesystem::path& file);

}  // namespace parcella::hdf5
