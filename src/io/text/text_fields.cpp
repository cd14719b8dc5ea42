#include <fast_float/fast_float.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "io/text/text_dialect.hpp"

namespace parcella {

RecordReader::RecordReader(const TextBlock& block, char separator)
    : block_(block),
      separator_(separator),
      start_(block.text.data()),
      at_(start_),
      end_(start_ + block.text.size()) {}

bool RecordReader::next() {
  while (at_ < end_) {
    start_ = at_;
    count_ = 0;
    is_well_quoted_ = true;
    const auto* line_end = static_cast<const char*>(std::memchr(at_, block_.newline, end_ - at_));
    if (line_end == nullptr) line_end = end_;
    if (separator_ == ' ' || std::memchr(at_, '"', line_end - at_) != nullptr) {
      split_quoted();
    } else {
      split_plain(line_end);
    }
    if (count_ > 0) {
      // CRLF, and the end-of-file mark of old Windows programs.
      std::string_view& last = fields_[count_ - 1];
      while (last.ends_with('\r') || last.ends_with('\x1A')) last.remove_suffix(1);
    }
    for (const std::string_view field : fields()) {
      if (!is_well_quoted_ || field.find_first_not_of(" \t") != std::string_view::npos) return true;
    }
  }
  return false;
}

void RecordReader::split_plain(const char* line_end) {
  const char* field = at_;
  const char separator = separator_;
  std::size_t count = 0;
  for (const char* at = at_; at < line_end;) {
    const char* stop = at + std::min<std::ptrdiff_t>(line_end - at, 1024);
    if (fields_.size() < count + 1025) fields_.resize(2 * count + 1025);
    std::string_view* fields = fields_.data();
    // Without a branch, which fields of uneven length would have mispredicted.
    for (; at < stop; ++at) {
      const bool ends = *at == separator;
      fields[count] = {field, static_cast<std::size_t>(at - field)};
      count += ends ? 1 : 0;
      field = ends ? at + 1 : field;
    }
  }
  if (fields_.size() <= count) fields_.resize(count + 1);
  fields_[count] = {field, static_cast<std::size_t>(line_end - field)};
  count_ = count + 1;
  at_ = line_end == end_ ? end_ : line_end + 1;
}

void RecordReader::split_quoted() {
  const char* at = at_;
  const auto ends_field = [&, separator = separator_, newline = block_.newline] {
    return at == end_ || *at == separator || *at == newline;
  };
  for (bool more = true; more;) {
    while (at < end_ && *at == ' ') ++at;
    const bool is_quoted = at < end_ && *at == '"';
    const char* first = is_quoted ? ++at : at;
    const char* last = nullptr;
    if (is_quoted) {
      while (at < end_ && (*at != '"' || (at + 1 < end_ && at[1] == '"'))) at += *at == '"' ? 2 : 1;
      last = at;
      is_well_quoted_ &= at < end_;
      if (at < end_) ++at;
      for (; !ends_field(); ++at) is_well_quoted_ &= *at == ' ' || *at == '\r';
    } else {
      while (!ends_field()) ++at;
      last = at;
    }
    if (separator_ != ' ' || is_quoted || (last > first && *first != '\r')) {
      if (fields_.size() == count_) fields_.resize(2 * count_ + 1);
      fields_[count_++] = {first, static_cast<std::size_t>(last - first)};
    }
    more = at < end_ && *at == separator_;
    if (at < end_) ++at;
  }
  at_ = at;
}

std::string field_text(std::string_view field) {
  std::string text(trim(field));
  if (text.find('"') == std::string::npos) return text;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    text[kept++] = text[i];
    if (text[i] == '"' && text[i + 1] == '"') ++i;
  }
  text.resize(kept);
  return text;
}

bool is_missing(std::string_view field) {
  return field.empty() || field == "NA" || field == "#N/A" || field == "N/A" || field == "n/a" ||
         field == "NaN" || field == "nan" || field == "<NA>" || field == "NULL" || field == "null";
}

bool is_placeholder(std::string_view field) {
  return field.size() < 16 &&
         matches_any(
             std::string(trim(field)),
             {"n.d",    "n.d.",    "nd",           "n/d",          "n.a",  "n.a.", "na", "#nv",
              "none",   "missing", "not detected", "not measured", "-",    "--",   ".",  "[?]",
              "\u2013", "\u2014",  "#*!",          "#name[?]",     "<lod", "<loq"});
}

std::optional<double> parse_number(std::string_view field, char decimal_mark) {
  const fast_float::parse_options format(fast_float::chars_format::general, decimal_mark);
  double number = 0;
  const auto parses = [&] {
    const char* end = std::to_address(field.end());
    const auto result =
        fast_float::from_chars_advanced(std::to_address(field.begin()), end, number, format);
    return result.ec == std::errc() && result.ptr == end;
  };
  if (parses()) return number;
  field = trim(field);
  if (is_missing(field)) return std::numeric_limits<double>::quiet_NaN();
  constexpr std::string_view kMinus = "\xE2\x88\x92";
  const bool is_negative = field.starts_with(kMinus);
  field.remove_prefix(is_negative ? kMinus.size() : field.starts_with('+') ? 1 : 0);
  if (parses()) return is_negative ? -number : number;
  return std::nullopt;
}

bool is_numeric_id(std::string_view field) {
  return (field.size() > 15 || (field.size() > 1 && field[0] == '0')) &&
         field.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace parcella
