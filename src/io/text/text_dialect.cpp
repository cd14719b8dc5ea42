#include "io/text/text_dialect.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "parcella/core/error.hpp"

namespace parcella {
namespace {

constexpr std::size_t kRecordsForSeparator = 64;
constexpr std::size_t kMostLabels = 40;
/// So many fractions make a column numeric, however many texts stand beside them.
constexpr std::size_t kFewestFractions = 100;

struct TextRecord {
  std::vector<std::string_view> fields;
  std::size_t begin = 0;
  std::size_t end = 0;

  std::size_t filled() const {
    return std::count_if(fields.begin(), fields.end(), [](auto f) { return !trim(f).empty(); });
  }
  bool has_number() const {
    return std::any_of(fields.begin(), fields.end(), [](std::string_view field) {
      return !is_missing(trim(field)) && (parse_number(field, '.') || parse_number(field, ','));
    });
  }
};

std::vector<TextRecord> first_records(const TextBlock& head, char separator, std::size_t most) {
  std::vector<TextRecord> records;
  for (RecordReader reader(head, separator); records.size() < most && reader.next();) {
    records.push_back(
        {{reader.fields().begin(), reader.fields().end()}, reader.begin(), reader.end()});
  }
  return records;
}

/// The commonest number of fields above one, and how many records have it.
std::pair<std::size_t, std::size_t> usual_width(const std::vector<TextRecord>& records) {
  std::map<std::size_t, std::size_t> counts;
  for (const TextRecord& record : records) ++counts[record.fields.size()];
  std::pair<std::size_t, std::size_t> best{1, 0};
  for (const auto& [width, count] : counts) {
    if (width > 1 && count >= best.second) best = {width, count};
  }
  return best;
}

/// The one that splits most records alike. Commas also occur in numbers and spaces in names, so
/// they yield to the others.
char find_separator(const TextBlock& head) {
  char best = ',';
  std::size_t most = 0;
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    if (head.text.find(separator) == std::string_view::npos) continue;
    const auto records = first_records(head, separator, kRecordsForSeparator);
    auto [width, count] = usual_width(records);
    // R leaves the row names' column out of the header.
    if (count > 0 && width > 2 && records[0].fields.size() == width - 1) ++count;
    if (count > most && (separator != ' ' || 2 * most < count)) {
      best = separator;
      most = count;
    }
  }
  return best;
}

char separator_for(const TextBlock& head, Header header) {
  if (header == Header::lines) return '\t';
  return header == Header::own ? ',' : find_separator(head);
}

/// The first record that is filled like a row, past titles and comments.
std::size_t find_header(const std::vector<TextRecord>& records, std::size_t width) {
  std::size_t most_filled = 0;
  for (const TextRecord& record : records) most_filled = std::max(most_filled, record.filled());
  for (std::size_t i = 0; i + 1 < records.size(); ++i) {
    const TextRecord& record = records[i];
    const TextRecord& next = records[i + 1];
    const std::size_t filled = record.filled();
    if (record.fields.size() + 1 < width && 2 * filled <= most_filled) continue;
    const bool is_comment = record.fields[0].starts_with('#');
    const bool next_may_be_header = !next.has_number() && i + 2 < records.size();
    if (next_may_be_header && (is_comment || next.filled() > filled)) continue;
    if (2 * filled > most_filled || (next.has_number() && !is_comment)) return i;
  }
  return records.size() - 1;
}

std::string column_name(std::string_view field, std::size_t column) {
  std::string name = field_text(field);
  // QuPath on Windows writes the micro sign as one byte.
  if (const std::size_t micro = name.find("\xB5m"); micro != std::string::npos && !is_utf8(name)) {
    name.insert(name.begin() + micro, '\xC2');
  }
  if (!is_utf8(name)) {
    fail("the name of column {} is not UTF-8 text; save the table as \"CSV UTF-8\"", column + 1);
  }
  return name;
}

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

/// "1,234" or "1 234.5": what a spreadsheet shows for a number, and no program reads as one.
bool has_groups(std::string_view field) {
  field = trim(field);
  if (field.starts_with('-')) field.remove_prefix(1);
  const std::size_t lead = field.find_first_not_of("0123456789");
  if (lead == 0 || lead > 3 || field[0] == '0' ||
      field.find_first_not_of("0123456789.,' \xC2\xA0\xE2\x80\xAF\x99") != std::string_view::npos) {
    return false;
  }
  const auto group = std::find_if(field.begin() + lead, field.end(), is_digit);
  return std::find_if_not(group, field.end(), is_digit) - group == 3;
}

void find_decimal_mark(std::span<const TextRecord> rows, Dialect& dialect) {
  struct Evidence {
    std::size_t certain = 0;
    std::string_view doubtful;
  } point, comma;
  for (const TextRecord& row : rows) {
    for (const std::string_view field : row.fields) {
      const std::size_t at = field.find_first_of(".,");
      if (at == std::string_view::npos || !parse_number(field, field[at])) continue;
      Evidence& evidence = field[at] == '.' ? point : comma;
      if (has_groups(field)) {
        evidence.doubtful = field;
      } else {
        ++evidence.certain;
      }
    }
  }
  if (comma.certain > point.certain) dialect.decimal_mark = ',';
  if (comma.certain + point.certain > 0) return;
  // Semicolons come from the countries where a point groups thousands.
  dialect.ambiguous_number =
      comma.doubtful.empty() && dialect.separator == ';' ? point.doubtful : comma.doubtful;
}

ColumnProfile profile_column(std::span<const TextRecord> rows, std::size_t column,
                             char decimal_mark) {
  ColumnProfiler profiler;
  for (const TextRecord& row : rows)
    profiler.add(column < row.fields.size() ? row.fields[column] : "", decimal_mark);
  return profiler.profile();
}

}  // namespace

void ColumnProfiler::add(double number, std::size_t times) {
  if (std::isnan(number)) return;
  numbers_ += times;
  if (number != std::floor(number)) fractions_ += times;
  if (kinds_.size() <= kMostLabels &&
      std::find(kinds_.begin(), kinds_.end(), number) == kinds_.end())
    kinds_.push_back(number);
}

void ColumnProfiler::add(std::string_view field, char decimal_mark, std::size_t times) {
  if (const auto number = parse_number(field, decimal_mark)) {
    add(*number, times);
  } else if (has_groups(field) || parse_number(field, decimal_mark == '.' ? ',' : '.')) {
    numbers_ += times;
  } else if (!is_placeholder(field)) {
    texts_ += times;
  }
}

ColumnProfile ColumnProfiler::profile() const {
  const bool has_few_kinds = !kinds_.empty() && kinds_.size() <= kMostLabels;
  return {.is_numeric = numbers_ > texts_ || (fractions_ >= kFewestFractions && !has_few_kinds),
          .is_empty = numbers_ + texts_ == 0,
          .is_whole = fractions_ == 0,
          .has_few_kinds = has_few_kinds,
          .is_label_like = fractions_ == 0 && has_few_kinds && 4 * kinds_.size() <= numbers_ &&
                           (kinds_.size() > 1 || kinds_[0] != 0)};
}

Dialect detect_dialect(const TextBlock& head, Header header) {
  Dialect dialect{.separator = separator_for(head, header)};
  const auto records = first_records(head, dialect.separator, 4096);
  if (records.empty()) fail("it is empty; check that the export is complete");
  const std::size_t width = usual_width(records).first;
  const std::size_t top = header == Header::present || header == Header::unless_numbers
                              ? find_header(records, width)
                              : 0;
  for (std::size_t i = 0; i < top; ++i) {
    const auto line = head.text.substr(records[i].begin, records[i].end - records[i].begin);
    dialect.preamble.emplace_back(line.substr(0, line.find_first_of("\r\n")));
  }
  const bool has_names = header == Header::unless_numbers
                             ? !records[top].has_number()
                             : header == Header::present || header == Header::own;
  const auto rows = std::span(records).subspan(top + (has_names ? 1 : 0));
  dialect.body = has_names ? records[top].end : records[top].begin;
  for (const std::string_view field : records[top].fields) {
    dialect.names.push_back(has_names ? column_name(field, dialect.names.size()) : "");
  }
  const auto has_one_more = [&](const TextRecord& row) {
    return row.fields.size() == dialect.names.size() + 1;
  };
  if (!rows.empty() && std::all_of(rows.begin(), rows.end(), has_one_more) &&
      std::any_of(rows.begin(), rows.end(), [](auto& row) { return !row.fields.back().empty(); })) {
    dialect.names.insert(dialect.names.begin(), "");
  }
  if (header != Header::own) find_decimal_mark(rows, dialect);
  // Bounded, since a header may be far wider than the rows.
  const auto sample = rows.first(std::min(rows.size(), 3 + (1 << 19) / dialect.names.size()));
  for (std::size_t column = 0; column < dialect.names.size(); ++column) {
    dialect.profiles.push_back(profile_column(sample, column, dialect.decimal_mark));
  }
  return dialect;
}

}  // namespace parcella
