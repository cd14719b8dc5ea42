#pragma once

#include <memory>

#include "io/hdf5/hdf5.hpp"
#include "parcella/core/names.hpp"
#include "parcella/core/values.hpp"
#include "parcella/readers/read.hpp"

namespace parcella {

/// An h5ad file of any generation, or a Zarr store copied to a temporary one.
class AnnDataFile {
 public:
  AnnDataFile(const std::filesystem::path& path, const ReadOptions& options);

  const hdf5::Node& root() const { return root_; }
  const std::filesystem::path& h5ad() const { return *h5ad_; }

  /// The columns of "obs" or "var", or of a data frame in "obsm", without the index.
  static Names column_names(const hdf5::Node& frame);
  static Names index(const hdf5::Node& frame);
  /// Nothing for a column of a kind that a table cannot hold.
  std::optional<Column> column(const hdf5::Node& frame, const std::string& name) const;
  /// The members of "obsm" or "layers".
  Names members(std::string_view slot) const;
  /// A dense or sparse matrix, or a data frame of numbers. `cols` is checked if it is given.
  Values values(const hdf5::Node& element, std::size_t rows,
                std::optional<std::size_t> cols = {}) const;
  /// An array or a data frame of numbers. Nothing if it is anything else.
  template <class T>
  std::optional<Matrix<T>> dense(const hdf5::Node& element) const;

  /// What Parcella left in `uns["parcella"]`.
  Names note_texts(const std::string& name) const;
  std::string note_text(const std::string& name) const;
  std::optional<double> note_number(const std::string& name) const;

 private:
  std::shared_ptr<const std::filesystem::path> h5ad_;
  hdf5::Node root_;
};

/// Compressed rows from a group of "data", "indices" and "indptr".
Values read_compressed_rows(const hdf5::Node& group, std::size_t rows, std::size_t cols);

Extent extent_of_compressed(const hdf5::Node& group, std::size_t cells, std::size_t features);

bool is_zarr(const std::filesystem::path& path);

}  // namespace parcella
