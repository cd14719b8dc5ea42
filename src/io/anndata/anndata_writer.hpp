#pragma once

#include "io/hdf5/hdf5.hpp"
#include "parcella/core/dataset.hpp"
#include "parcella/core/journal.hpp"
#include "parcella/core/names.hpp"

/// Elements in the encodings of anndata 0.8 and later.
namespace parcella::anndata {

using hdf5::Node;

Node encoded(Node node, const std::string& type, const std::string& version);
/// The member of that name, made if it is not there.
Node dictionary(const Node& parent, const std::string& name);

/// HDF5 takes no slash in a name, and anndata keeps "_index" to itself.
std::string element_name(std::string name);

void write_column(const Node& frame, const std::string& name, const Column& column);
Node write_frame(const Node& parent, const std::string& name, const Names& index,
                 const Table& table);
void write_values(const Node& parent, const std::string& name, const Values& values);
void write_value(const Node& parent, const std::string& name, const Value& value);
template <class T>
void write_matrix(const Node& parent, const std::string& name, const Matrix<T>& matrix) {
  encoded(parent.write(element_name(name), matrix), "array", "0.2.0");
}

/// A whole AnnData. Its samples and coordinates are left to `Amendment`.
void write_dataset(const Node& root, const Dataset& dataset, const Table& var = {});

/// Adds to an AnnData. What already has a name that is needed gets "input_" before it.
class Amendment {
 public:
  explicit Amendment(Node root);

  /// Makes sure that the dataset's samples, coordinates and unit are what a reader finds.
  void describe(const Dataset& dataset, const std::string& sample_key);
  /// Frees the name, and returns the group to write to.
  Node column(const std::string& name);
  Node embedding(const std::string& name);
  /// Writes the list of columns, and returns each name that was moved, with its new name.
  std::vector<std::pair<std::string, std::string>> finish();

 private:
  Node root_;
  Node obs_;
  Names columns_;
  std::vector<std::pair<std::string, std::string>> moved_;
};

}  // namespace parcella::anndata
