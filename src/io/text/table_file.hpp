#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/files.hpp"
#include "io/text/text_dialect.hpp"
#include "parcella/core/values.hpp"
#include "parcella/io/foreign.hpp"

namespace parcella {

/// What a column is read as.
enum class As {
  text,    ///< std::vector<std::string>
  label,   ///< Categorical
  number,  ///< std::vector<double>; anything else in the column is an error.
  found,   ///< Integers or numbers if all its values are, else labels. Only for `read`.
};

struct Selection {
  std::vector<std::pair<std::size_t, As>> columns;
  std::vector<std::size_t> features;
  bool sparse = false;
};

/// The selection's columns, in its order, and its features.
struct Rows {
  std::vector<Column> columns;
  Values values;

  std::size_t size() const { return values.rows; }
  std::vector<std::string>& texts(std::size_t i) { return std::get<2>(columns[i]); }
  Categorical& labels(std::size_t i) { return std::get<3>(columns[i]); }
  std::vector<double>& numbers(std::size_t i) { return std::get<0>(columns[i]); }
};

/// A table in delimited text of any dialect, or in Parquet. Its errors name the file.
class TableFile {
 public:
  explicit TableFile(std::filesystem::path path, const ForeignReaders& foreign = {},
                     Header header = Header::present);

  const std::filesystem::path& path() const { return path_; }
  const Names& names() const { return dialect_.names; }
  std::size_t width() const { return names().size(); }
  const Names& preamble() const { return dialect_.preamble; }
  /// Of the first rows.
  const ColumnProfile& profile(std::size_t column) const { return dialect_.profiles[column]; }
  /// The name as `fold` gives it.
  const std::string& key(std::size_t column) const { return keys_[column]; }

  /// The column whose key matches the earliest pattern.
  std::optional<std::size_t> find(Patterns keys) const;
  /// The column of that name, or else of its key.
  std::optional<std::size_t> find_named(std::string_view name) const;
  /// Throws InputError, listing the columns there are.
  std::size_t require(std::string_view name) const;

  /// Every column's profile, and for `columns` that of all rows.
  std::vector<ColumnProfile> profile_all_rows(std::vector<std::size_t> columns) const;

  Rows read(const Selection& selection) const;
  /// Calls digest(rows) for some rows at a time, on any thread. What it returns is called in order.
  using Digest = std::function<std::function<void()>(Rows&& rows)>;
  void scan(const Selection& selection, const Digest& digest) const;

 private:
  void open_parquet();
  void scan_parquet(const Selection& selection, const Digest& digest) const;

  std::filesystem::path path_;
  ForeignReaders foreign_;
  bool is_parquet_ = false;
  Dialect dialect_;
  Names keys_;
};

}  // namespace parcella
