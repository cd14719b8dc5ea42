#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/text_file.hpp"
#include "parcella/core/names.hpp"

namespace parcella {

/// Steps through the records of delimited text, past those that hold nothing.
class RecordReader {
 public:
  RecordReader(const TextBlock& block, char separator);

  bool next();
  /// Without the quotes around them, but with quotes inside still doubled.
  std::span<const std::string_view> fields() const { return {fields_.data(), count_}; }
  std::size_t line() const { return block_.line_of(start_); }
  /// Where the record starts and ends in the block.
  std::size_t begin() const { return start_ - block_.text.data(); }
  std::size_t end() const { return at_ - block_.text.data(); }
  /// False if a quote is never closed, or text follows the closing one.
  bool is_well_quoted() const { return is_well_quoted_; }

 private:
  void split_plain(const char* line_end);
  void split_quoted();

  TextBlock block_;
  char separator_;
  const char* start_;
  const char* at_;
  const char* end_;
  std::vector<std::string_view> fields_;
  std::size_t count_ = 0;
  bool is_well_quoted_ = true;
};

/// The field with its inner quotes single and without spaces around it.
std::string field_text(std::string_view field);

/// Whether the trimmed field is empty, or one of the usual words for a missing value.
bool is_missing(std::string_view field);

/// Whether the field stands for a number that could not be measured, as "n.d." and "#DIV/0!" do.
/// Among labels, the same word may be a label.
bool is_placeholder(std::string_view field);

/// The number, NaN if it is missing, and nothing if the field is anything else.
std::optional<double> parse_number(std::string_view field, char decimal_mark);

/// Whether a double would spoil it: "007", or a whole number of 16 digits and more.
bool is_numeric_id(std::string_view field);

/// What a column holds.
struct ColumnProfile {
  bool is_numeric = false;  ///< Most of its values are numbers, or many are fractions.
  bool is_empty = true;
  bool is_whole = true;
  bool has_few_kinds = false;
  bool is_label_like = false;  ///< Whole numbers, of few kinds that are not all zero.
};

/// Builds a column's profile from its values, in any order.
class ColumnProfiler {
 public:
  void add(double number, std::size_t times = 1);
  void add(std::string_view field, char decimal_mark, std::size_t times = 1);
  ColumnProfile profile() const;

 private:
  std::size_t numbers_ = 0;  ///< With those that are misspelled.
  std::size_t fractions_ = 0;
  std::size_t texts_ = 0;
  std::vector<double> kinds_;  ///< The distinct numbers, until they are too many for labels.
};

enum class Header {
  present,
  absent,
  unless_numbers,
  lines,  ///< No header, and each line is one field.
  own,    ///< The first line of a file that Parcella wrote, whose dialect is known.
};

/// How a table was saved.
struct Dialect {
  char separator = ',';
  char decimal_mark = '.';
  /// A number such as "1,234", if nothing tells whether such marks are decimal or group thousands.
  std::string ambiguous_number;
  Names preamble;        ///< The lines above the header.
  Names names;           ///< Empty texts if there is no header.
  std::size_t body = 0;  ///< Where the rows start.
  std::vector<ColumnProfile> profiles;
};

Dialect detect_dialect(const TextBlock& head, Header header);

}  // namespace parcella
