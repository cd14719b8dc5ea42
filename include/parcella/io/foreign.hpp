#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "parcella/io/anndata.hpp"

namespace parcella {

/// Readers for what has no C++ library. The Python package lends them; each is optional.
struct ForeignReaders {
  std::function<Names(const std::filesystem::path& file)> parquet_columns;
  /// Each call gives some more rows, and at last nothing. Any thread may call it, one at a time.
  using Batches = std::function<std::optional<Table>()>;
  std::function<Batches(const std::filesystem::path& file, const Names& columns)> parquet_rows;
  /// The AnnData of a Zarr store, or a table of a SpatialData store.
  std::function<std::shared_ptr<const AnnData>(const std::filesystem::path& store,
                                               const std::string& table)>
      read_zarr;
};

}  // namespace parcella
