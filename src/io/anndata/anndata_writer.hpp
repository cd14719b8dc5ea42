#pragma once

#include "io/anndata/anndata_file.hpp"
#include "parcella/core/dataset.hpp"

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

/// Copies the entries of the `uns` of `source`, with "input_" before a name that is taken. Given a
/// sample that has an image there, the images of the other samples are left out.
void copy_uns(const Node& source, const Node& target, const std::string& sample = {});

/// A whole AnnData. Its samples, coordinates and notes are left to `Amendment`.
void write_dataset(const Node& root, const Dataset& dataset, const Table& var = {});

class FileEditor final : public AnnDataEditor {
 public:
  explicit FileEditor(Node root) : file_(std::move(root)) {}

  const AnnData& contents() const override { return file_; }
  void write(const std::string& slot, const std::string& name, const Element& element) override;
  void rename(const std::string& slot, const std::string& from, const std::string& to) override;
  void remove(const std::string& slot, const std::string& name) override;

 private:
  AnnDataFile file_;
};

}  // namespace parcella::anndata
