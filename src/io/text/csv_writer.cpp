#include "parcella/io/csv_writer.hpp"

#include <charconv>
#include <cmath>

#include "io/text/csv_text.hpp"
#include "io/text/table_file.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

constexpr std::size_t kRowsPerBlock = 4096;
constexpr std::size_t kBlocksAtOnce = 16;

/// Also true of such a text behind apostrophes, so that adding one can always be undone.
bool looks_like_formula(std::string_view text) {
  const std::size_t start = text.find_first_not_of("' ");
  if (start == std::string_view::npos) return false;
  if (std::string_view("=+-@\t\r\n").find(text[start]) == std::string_view::npos) return false;
  const bool is_negative_number =
      text[0] == '-' && text.find_first_not_of("0123456789.", 1) == text.npos;
  return !is_negative_number;
}

void append_text(std::string& out, std::string_view text) {
  const bool needs_quotes = std::any_of(text.begin(), text.end(), [](char c) {
    return c == ',' || c == '"' || c == '\n' || c == '\r' || c == ';' || c == '\t';
  });
  if (needs_quotes) out += '"';
  if (looks_like_formula(text)) out += '\'';
  if (!needs_quotes) {
    out += text;
    return;
  }
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

template <class Number>
void append_number(std::string& out, Number number) {
  if (std::isnan(number)) return;
  char digits[32];
  // The shortest form of 100000 would be 1e+05.
  const bool is_whole = std::abs(number) < 1e15 && number == static_cast<std::int64_t>(number);
  const auto written =
      is_whole ? std::to_chars(digits, std::end(digits), static_cast<std::int64_t>(number))
               : std::to_chars(digits, std::end(digits), number);
  out.append(digits, written.ptr - digits);
}

struct FieldWriter {
  std::string& out;
  std::size_t row;

  void operator()(const MatrixView<const double>& numbers) const {
    append_number(out, numbers(row, 0));
  }
  template <class Number>
  void operator()(const std::vector<Number>* numbers) const {
    append_number(out, (*numbers)[row]);
  }
  void operator()(const Names* texts) const { append_text(out, (*texts)[row]); }
  void operator()(const Categorical* labels) const { append_text(out, labels->text(row)); }
};

struct Borrower {
  CsvColumn operator()(const std::vector<double>& numbers) const {
    return MatrixView<const double>{numbers.data(), numbers.size(), 1, 1};
  }
  CsvColumn operator()(const auto& values) const { return &values; }
};

}  // namespace

std::string unguard(std::string text) {
  if (text.starts_with('\'') && looks_like_formula(std::string_view(text).substr(1)))
    text.erase(0, 1);
  return text;
}

void add_columns(const Table& table, CsvColumns& columns) {
  for (const auto& [name, column] : table) {
    if (size_of(column) != table.rows())
      throw std::logic_error("the column " + name + " has another length");
    columns.emplace_back(name, std::visit(Borrower(), column));
  }
}

void write_csv(const std::filesystem::path& path, const CsvColumns& columns, std::size_t rows) {
  OutputFile file(path);
  std::string header;
  for (const auto& [name, column] : columns) {
    append_text(header, name);
    header += &name == &columns.back().first ? '\n' : ',';
  }
  file.write(header);
  std::vector<std::string> blocks(kBlocksAtOnce);
  for (std::size_t first = 0; first < rows; first += kBlocksAtOnce * kRowsPerBlock) {
    const std::size_t count = std::min(rows - first, kBlocksAtOnce * kRowsPerBlock);
    parallel_blocks(count, kRowsPerBlock, [&](std::size_t begin, std::size_t end) {
      // Moved out, since neighbouring strings share a cache line.
      std::string out = std::move(blocks[begin / kRowsPerBlock]);
      for (std::size_t row = first + begin; row < first + end; ++row) {
        for (const auto& [name, column] : columns) {
          std::visit(FieldWriter{out, row}, column);
          out += ',';
        }
        out.back() = '\n';
      }
      blocks[begin / kRowsPerBlock] = std::move(out);
    });
    for (std::string& block : blocks) {
      file.write(block);
      block.clear();
    }
  }
  file.close();
}

void write_csv(const std::filesystem::path& path, const Table& table) {
  CsvColumns columns;
  add_columns(table, columns);
  write_csv(path, columns, table.rows());
}

Table read_csv(const std::filesystem::path& path, const std::vector<std::string>& text_columns) {
  const TableFile file(path, {}, Header::own);
  Selection selection;
  for (std::size_t column = 0; column < file.width(); ++column) {
    selection.columns.emplace_back(
        column, contains(text_columns, unguard(file.names()[column])) ? As::text : As::found);
  }
  Rows rows = file.read(selection);
  Table table;
  for (std::size_t column = 0; column < file.width(); ++column) {
    Column& values = rows.columns[column];
    Names* texts = std::get_if<Names>(&values);
    if (auto* labels = std::get_if<Categorical>(&values)) texts = &labels->levels;
    for (std::size_t i = 0; texts != nullptr && i < texts->size(); ++i)
      (*texts)[i] = unguard(std::move((*texts)[i]));
    table.set(unguard(file.names()[column]), std::move(values));
  }
  return table;
}

}  // namespace parcella
