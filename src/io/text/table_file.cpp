#include "io/text/table_file.hpp"

#include <cmath>
#include <fstream>

#include "core/text_index.hpp"
#include "io/buffer.hpp"
#include "io/text/gzip_reader.hpp"

namespace parcella {
namespace {

constexpr std::size_t kHeadBytes = 128 << 10;

/// A column whose first rows were numbers holds something else further down.
struct NotAllNumbers : std::exception {
  explicit NotAllNumbers(std::vector<std::size_t> found) : slots(std::move(found)) {}
  std::vector<std::size_t> slots;
};

Column empty_column(As type) {
  if (type == As::text) return Names();
  if (type == As::label) return Categorical();
  return std::vector<double>();
}

/// The text, cut short and safe to print.
std::string excerpt(std::string_view field) {
  std::string text(field.substr(0, 40));
  if (!is_utf8(text))
    std::replace_if(text.begin(), text.end(), [](signed char c) { return c <= 0; }, '?');
  return text;
}

class BlockParser {
 public:
  BlockParser(const Dialect& dialect, const Selection& selection, const TextBlock& block)
      : dialect_(dialect),
        selection_(selection),
        records_(block, dialect.separator),
        dictionaries_(selection.columns.size()),
        are_texts_(selection.columns.size()) {
    for (const auto& [column, type] : selection.columns)
      rows_.columns.push_back(empty_column(type));
  }

  Rows parse() && {
    ValuesBuilder values(selection_.features.size(), selection_.sparse);
    std::vector<float> row(selection_.features.size());
    while (records_.next()) {
      check_record();
      for (std::size_t slot = 0; slot < selection_.columns.size(); ++slot) add_field(slot);
      for (std::size_t j = 0; j < row.size(); ++j) {
        row[j] = static_cast<float>(number(selection_.features[j]));
      }
      values.add_row(row.data());
    }
    std::vector<std::size_t> texts;
    for (std::size_t slot = 0; slot < selection_.columns.size(); ++slot) {
      if (selection_.columns[slot].second == As::label) finish_labels(slot);
      if (are_texts_[slot]) texts.push_back(slot);
    }
    if (!texts.empty()) throw NotAllNumbers(std::move(texts));
    rows_.values = std::move(values).finish();
    return std::move(rows_);
  }

 private:
  void check_record() {
    if (!records_.is_well_quoted()) {
      fail("line {} has a quotation mark that is not closed at its field's end; correct the line",
           records_.line());
    }
    fields_ = records_.fields();
    const Names& names = dialect_.names;
    for (std::size_t i = std::min(fields_.size(), names.size());
         i < std::max(fields_.size(), names.size()); ++i) {
      if (i < fields_.size() ? trim(fields_[i]).empty()
                             : names[i].empty() && dialect_.profiles[i].is_empty) {
        continue;
      }
      fail(
          "line {} ('{}') has {} fields, but the table has {} columns; the file is truncated, or "
          "the line is not a row of the table, so export it again or remove the line",
          records_.line(), excerpt(fields_[0]), fields_.size(), names.size());
    }
  }

  std::string_view field(std::size_t column) const {
    return column < fields_.size() ? fields_[column] : std::string_view();
  }

  double number(std::size_t column) const {
    const std::string_view text = field(column);
    // Most fields of a table of counts are one digit, and most of the others a few.
    if (text.size() == 1 && text[0] >= '0' && text[0] <= '9') return text[0] - '0';
    if (!text.empty() && text.size() < 7) {
      unsigned whole = 0;
      bool is_whole = true;
      for (const char c : text) {
        is_whole &= c >= '0' && c <= '9';
        whole = 10 * whole + (c - '0');
      }
      if (is_whole) return whole;
    }
    const auto parsed = parse_number(text, dialect_.decimal_mark);
    if (parsed && (dialect_.ambiguous_number.empty() || text.find_first_of(".,") == text.npos)) {
      return *parsed;
    }
    if (is_placeholder(text)) return std::nan("");
    fail_on_number(column);
  }

  [[noreturn]] void fail_on_number(std::size_t column) const {
    const std::string& name = dialect_.names[column];
    const std::string place =
        fmt::format("line {}, column {}", records_.line(),
                    name.empty() ? fmt::to_string(column + 1) : "'" + name + "'");
    const std::string text = excerpt(field(column));
    if (!dialect_.ambiguous_number.empty() &&
        (parse_number(text, ',') || parse_number(text, '.'))) {
      fail(
          "{}: '{}' is ambiguous, as its mark may be decimal or group thousands; save the table "
          "with commas between fields, decimal points and no thousands separators",
          place, text);
    }
    fail(
        "{}: '{}' is not a number with the decimal mark '{}' and no thousands separators; correct "
        "it, or choose other columns with `markers` and `coordinates`",
        place, text, dialect_.decimal_mark);
  }

  std::string checked_text(std::string_view text, std::size_t column) const {
    if (!is_utf8(text)) {
      fail("'{}' in column '{}' is not UTF-8 text; save the table as \"CSV UTF-8\"", excerpt(text),
           dialect_.names[column]);
    }
    return field_text(text);
  }

  void add_field(std::size_t slot) {
    const auto [column, type] = selection_.columns[slot];
    const std::string_view text = field(column);
    if (type == As::number) {
      rows_.numbers(slot).push_back(number(column));
    } else if (type == As::text) {
      rows_.texts(slot).push_back(checked_text(text, column));
    } else if (type == As::label) {
      rows_.labels(slot).codes.push_back(dictionaries_[slot].code(text));
    } else {
      const auto parsed = parse_number(text, dialect_.decimal_mark);
      if (!parsed || is_numeric_id(text)) are_texts_[slot] = true;
      rows_.numbers(slot).push_back(parsed.value_or(0));
    }
  }

  /// Each distinct field is cleaned once. Levels that become equal are merged with the blocks.
  void finish_labels(std::size_t slot) {
    Categorical& labels = rows_.labels(slot);
    std::vector<Index> codes;
    for (const std::string& level : dictionaries_[slot].levels()) {
      std::string text = checked_text(level, selection_.columns[slot].first);
      codes.push_back(is_missing(text) ? kUnassigned : static_cast<Index>(labels.levels.size()));
      if (codes.back() >= 0) labels.levels.push_back(std::move(text));
    }
    for (Index& code : labels.codes) code = codes[code];
  }

  const Dialect& dialect_;
  const Selection& selection_;
  RecordReader records_;
  std::span<const std::string_view> fields_;
  std::vector<Dictionary> dictionaries_;
  std::vector<bool> are_texts_;
  Rows rows_;
};

Rows read_all(const TableFile& file, const Selection& selection) {
  Rows all;
  for (const auto& [column, type] : selection.columns) all.columns.push_back(empty_column(type));
  std::vector<Dictionary> dictionaries(all.columns.size());
  ValuesBuilder values(selection.features.size(), selection.sparse);
  const auto append = [&](Rows& rows) {
    for (std::size_t slot = 0; slot < all.columns.size(); ++slot) {
      const As type = selection.columns[slot].second;
      if (type == As::label) {
        dictionaries[slot].append(rows.labels(slot), all.labels(slot).codes);
      } else if (type == As::text) {
        std::move(rows.texts(slot).begin(), rows.texts(slot).end(),
                  std::back_inserter(all.texts(slot)));
      } else {
        all.numbers(slot).insert(all.numbers(slot).end(), rows.numbers(slot).begin(),
                                 rows.numbers(slot).end());
      }
    }
    values.append(rows.values);
  };
  file.scan(selection,
            [&](Rows&& rows) { return [&, rows = std::move(rows)]() mutable { append(rows); }; });
  for (std::size_t slot = 0; slot < all.columns.size(); ++slot) {
    if (selection.columns[slot].second == As::label) {
      all.labels(slot).levels = dictionaries[slot].release();
    }
  }
  all.values = std::move(values).finish();
  return all;
}

/// GEO gzips Parquet files too.
bool holds_parquet(const fs::path& path) {
  std::string start(4, '\0');
  return GzipReader(path).sgetn(start.data(), 4) == 4 && start == "PAR1";
}

void prefer_integers(Column& column) {
  const auto& numbers = std::get<std::vector<double>>(column);
  const auto is_whole = [](double number) {
    return std::abs(number) < 1e15 && number == std::floor(number);
  };
  if (std::all_of(numbers.begin(), numbers.end(), is_whole)) {
    column = std::vector<std::int64_t>(numbers.begin(), numbers.end());
  }
}

}  // namespace

TableFile::TableFile(std::filesystem::path path, const ForeignReaders& foreign, Header header)
    : path_(std::move(path)), foreign_(foreign), is_parquet_(holds_parquet(path_)) {
  naming_file(path_, [&] {
    if (is_parquet_) return open_parquet();
    dialect_ = detect_dialect(TextFile(path_).head(kHeadBytes), header);
  });
  for (const std::string& name : names()) keys_.push_back(fold(name));
}

std::optional<std::size_t> TableFile::find(Patterns keys) const {
  for (const char* pattern : keys) {
    for (std::size_t column = 0; column < width(); ++column) {
      if (matches_any(keys_[column], {pattern})) return column;
    }
  }
  return std::nullopt;
}

std::optional<std::size_t> TableFile::find_named(std::string_view name) const {
  const std::size_t exact = std::find(names().begin(), names().end(), name) - names().begin();
  if (exact < width()) return exact;
  return fold(name).empty() ? std::nullopt : find({fold(name).c_str()});
}

std::size_t TableFile::require(std::string_view name) const {
  if (const auto column = find_named(name)) return *column;
  throw FileError(path_, fmt::format("there is no column '{}'; the columns are: {}", name,
                                     list_names(names(), 20)));
}

std::vector<ColumnProfile> TableFile::profile_all_rows(std::vector<std::size_t> columns) const {
  // Parquet says which columns are text.
  std::erase_if(columns, [&](std::size_t column) {
    return is_parquet_ && !profile(column).is_numeric && !profile(column).is_empty;
  });
  std::vector<ColumnProfile> profiles = dialect_.profiles;
  if (columns.empty()) return profiles;
  Selection selection;
  for (const std::size_t column : columns) selection.columns.emplace_back(column, As::label);
  std::vector<ColumnProfiler> profilers(columns.size());
  scan(selection, [&](Rows&& rows) {
    return [&, rows = std::move(rows)]() mutable {
      for (std::size_t slot = 0; slot < profilers.size(); ++slot) {
        const Categorical& fields = rows.labels(slot);
        std::vector<std::size_t> uses(fields.levels.size());
        for (const Index code : fields.codes) {
          if (code >= 0) ++uses[code];
        }
        for (std::size_t code = 0; code < uses.size(); ++code)
          profilers[slot].add(fields.levels[code], dialect_.decimal_mark, uses[code]);
      }
    };
  });
  for (std::size_t slot = 0; slot < columns.size(); ++slot)
    profiles[columns[slot]] = profilers[slot].profile();
  return profiles;
}

Rows TableFile::read(const Selection& selection) const {
  Selection typed = selection;
  for (auto& [column, type] : typed.columns) {
    if (type == As::found && !profile(column).is_numeric && !profile(column).is_empty)
      type = As::label;
  }
  for (;;) {
    try {
      Rows rows = read_all(*this, typed);
      for (std::size_t slot = 0; slot < typed.columns.size(); ++slot) {
        if (typed.columns[slot].second == As::found) prefer_integers(rows.columns[slot]);
      }
      return rows;
    } catch (const NotAllNumbers& found) {
      for (const std::size_t slot : found.slots) typed.columns[slot].second = As::label;
    }
  }
}

void TableFile::scan(const Selection& selection, const Digest& digest) const {
  naming_file(path_, [&] {
    if (is_parquet_) return scan_parquet(selection, digest);
    TextFile file(path_);
    file.head(kHeadBytes);
    file.scan(dialect_.body, dialect_.separator, [&](const TextBlock& block) {
      return digest(BlockParser(dialect_, selection, block).parse());
    });
  });
}

}  // namespace parcella
