#pragma once

#include <memory>

#include "io/hdf5/hdf5.hpp"
#include "parcella/core/extent.hpp"
#include "parcella/io/foreign.hpp"

namespace parcella {

/// An h5ad file of any generation.
class AnnDataFile final : public AnnData {
 public:
  explicit AnnDataFile(std::filesystem::path path);
  /// One that is being written.
  explicit AnnDataFile(hdf5::Node root) : root_(std::move(root)) {}

  std::size_t size() const override;
  bool has(const std::string& path) const override { return find(path).has_value(); }
  Names names(const std::string& path) const override;
  Names index(const std::string& frame) const override;
  std::optional<Column> column(const std::string& frame, const std::string& name) const override;
  std::optional<Values> values(const std::string& path, std::size_t rows,
                               std::optional<std::size_t> cols) const override;
  std::optional<Values> some_values(const std::string& path, std::size_t begin,
                                    std::size_t end) const override;
  std::optional<Matrix<double>> positions(const std::string& path) const override;
  Names texts(const std::string& path) const override;
  std::optional<double> number(const std::string& path) const override;
  void write_h5ad(const std::filesystem::path& file, bool only_uns) const override;

  const hdf5::Node& root() const { return root_; }
  /// What the header says of a matrix. Empty where `values` has more to find out, or to refuse.
  Extent extent(const std::string& path) const;

 private:
  std::optional<hdf5::Node> find(const std::string& path) const;
  hdf5::Node at(const std::string& path) const;

  std::filesystem::path path_;
  hdf5::Node root_;
};

/// An h5ad file, a Zarr store, or the named table of a SpatialData store.
std::shared_ptr<const AnnData> open_anndata(const std::filesystem::path& path,
                                            const std::string& table,
                                            const ForeignReaders& foreign);

/// The root of an HDF5 file that has the AnnData's `uns`. One that is in no file is written to
/// `scratch`, which is gone again on return.
hdf5::Node file_with_uns(const AnnData& anndata, const std::filesystem::path& scratch);

/// Nothing unless each value is a number, the text of one, or missing.
std::optional<std::vector<double>> to_numbers(const Column& column);
Names to_texts(Column column);
/// Compressed rows from a group of "data", "indices" and "indptr".
Values read_compressed_rows(const hdf5::Node& group, std::size_t rows, std::size_t cols);

Extent extent_of_compressed(const hdf5::Node& group, std::size_t cells, std::size_t features);

bool is_zarr(const std::filesystem::path& path);

}  // namespace parcella
