#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "parcella/core/names.hpp"
#include "parcella/core/table.hpp"

namespace parcella {

/// Readers for what has no C++ library. The Python package lends them; each is optional.
struct ForeignReaders {
  std::function<Names(const std::filesystem::path& file)> parquet_columns;
  /// Each call gives some more rows, and at last nothing. Any thread may call it, one at a time.
  using Batches = std::function<std::optional<Table>()>;
  std::function<Batches(const std::filesystem::path& file, const Names& columns)> parquet_rows;
  /// The AnnData of a Zarr store, or a table of a SpatialData store, as a temporary h5ad file that
  /// lasts as long as the pointer.
  std::function<std::shared_ptr<const std::filesystem::path>(const std::filesystem::path& store,
                                                             const std::string& table)>
      zarr_as_h5ad;
};

}  // namespace parcella
