#pragma once

#include <filesystem>
#include <optional>

#include "parcella/core/record.hpp"
#include "parcella/core/table.hpp"
#include "parcella/core/values.hpp"

namespace parcella {

/// The elements of an AnnData, wherever it is kept. They are named by their paths in an h5ad file,
/// such as "obs", "raw/X", "obsm/spatial" or "uns/log1p/base". What they mean is for the reader.
class AnnData {
 public:
  virtual ~AnnData() = default;

  virtual std::size_t size() const = 0;  ///< The rows of `obs`.
  virtual bool has(const std::string& path) const = 0;
  /// A data frame's columns or a mapping's keys. Empty for anything else, or if it is absent.
  virtual Names names(const std::string& path) const = 0;
  virtual Names index(const std::string& frame) const = 0;
  /// Nothing for a column of a kind that a table cannot hold.
  virtual std::optional<Column> column(const std::string& frame, const std::string& name) const = 0;

  /// A dense or sparse matrix of numbers, whose shape is checked. Nothing for anything else.
  virtual std::optional<Values> values(const std::string& path, std::size_t rows,
                                       std::optional<std::size_t> cols = {}) const = 0;
  /// Only the rows from `begin` to `end`. Nothing where that is no cheaper than `values`.
  virtual std::optional<Values> some_values(const std::string& /*path*/, std::size_t /*begin*/,
                                            std::size_t /*end*/) const {
    return std::nullopt;
  }
  /// An array of two or three columns at full precision, even if its numbers are stored as text.
  virtual std::optional<Matrix<double>> positions(const std::string& path) const = 0;

  /// Empty if the entry is absent or of another type.
  virtual Names texts(const std::string& path) const = 0;
  virtual std::optional<double> number(const std::string& path) const = 0;

  /// Whether `values` borrows the arrays of their owner, so that they must not be changed.
  virtual bool lends_values() const { return false; }
  /// With all that it holds, even what Parcella has no reader for, or with at least `uns`.
  virtual void write_h5ad(const std::filesystem::path& file, bool only_uns) const = 0;

  /// The first of `texts`, or an empty one.
  std::string text(const std::string& path) const;
  /// The columns that a table can hold.
  Table table(const std::string& frame) const;
};

/// Changes an AnnData. A `slot` is "obs", "obsm", "uns" or a mapping within `uns`.
class AnnDataEditor {
 public:
  using Element = std::variant<Value, Column, const std::vector<float>*, const Matrix<float>*,
                               const Matrix<double>*, const Table*>;

  virtual ~AnnDataEditor() = default;
  virtual const AnnData& contents() const = 0;
  /// Makes the slot if it is absent, and replaces what has the name.
  virtual void write(const std::string& slot, const std::string& name, const Element& element) = 0;
  virtual void rename(const std::string& slot, const std::string& from, const std::string& to) = 0;
  /// Does nothing if there is no such element.
  virtual void remove(const std::string& slot, const std::string& name) = 0;
};

}  // namespace parcella
