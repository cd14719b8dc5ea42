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

/// The number, NaN if it is missing, and nothing if the field is anything else.
std::optional<double> parse_number(std::string_view field, char decimal_mark);

/// Whether a double would spoil it: "007", or a whole number of 16 digits and more.
bool is_numeric_id(std::string_view field);

/// What the first rows say of a column.
struct ColumnProfile {
  bool is_numeric = false;  ///< Most of its values are numbers.
  bool is_empty = true;
  bool is_whole = true;
  bool is_label_like = false;  ///< Whole numbers, of few kinds that are not all zero.
};
ColumnProfile profile_numbers(std::vector<double> numbers);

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
