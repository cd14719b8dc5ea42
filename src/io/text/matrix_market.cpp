#include "io/text/matrix_market.hpp"

#include <array>
#include <cmath>

#include "io/entries.hpp"
#include "io/text/table_file.hpp"

namespace parcella {
namespace {

using Triple = std::array<double, 3>;

bool is_blank(char c) {
  return c == ' ' || c == '\t' || c == '\r';
}

/// The three numbers of the line at `at`, which moves to the next line. Nothing for an empty line
/// or a comment. The lines of a pattern have two, and their value is 1.
std::optional<Triple> next_triple(const TextBlock& block, const char*& at,
                                  bool is_pattern = false) {
  const char* end = block.text.data() + block.text.size();
  const char* start = at;
  const auto in_line = [&] { return at < end && *at != block.newline; };
  Triple numbers{0, 0, 1};
  std::size_t count = 0;
  bool is_valid = true;
  while (in_line() && *start != '%') {
    if (is_blank(*at)) {
      ++at;
      continue;
    }
    const char* first = at;
    std::uint64_t whole = 0;
    while (at < end && *at >= '0' && *at <= '9') whole = 10 * whole + (*at++ - '0');
    auto number = static_cast<double>(static_cast<std::int64_t>(whole));
    if (at - first > 15 || (in_line() && !is_blank(*at))) {
      while (in_line() && !is_blank(*at)) ++at;
      number = parse_number({first, at}, '.').value_or(std::nan(""));
      is_valid &= !std::isnan(number);
    }
    if (count < 3) numbers[count] = number;
    ++count;
  }
  while (in_line()) ++at;
  if (at < end) ++at;
  if (count == 0) return std::nullopt;
  if (count != (is_pattern ? 2 : 3) || !is_valid) {
    fail(
        "line {} is not an entry of the matrix; the file is truncated or damaged, so copy it again",
        block.line_of(start));
  }
  return numbers;
}

std::vector<Entry> parse_entries(const TextBlock& block, double cells, double features,
                                 bool is_pattern) {
  std::vector<Entry> entries;
  entries.reserve(block.text.size() / 8);
  for (const char* at = block.text.data(); at < block.text.data() + block.text.size();) {
    const char* start = at;
    const auto numbers = next_triple(block, at, is_pattern);
    if (!numbers) continue;
    const auto [feature, cell, value] = *numbers;
    if (feature < 1 || feature > features || cell < 1 || cell > cells ||
        feature != static_cast<Index>(feature) || cell != static_cast<Index>(cell)) {
      fail("line {} lies outside the matrix of {} x {}; export it again", block.line_of(start),
           features, cells);
    }
    entries.push_back(
        {static_cast<Index>(cell) - 1, static_cast<Index>(feature) - 1, static_cast<float>(value)});
  }
  return entries;
}

Values read(const std::filesystem::path& path, std::size_t cells, std::size_t features) {
  TextFile file(path);
  const TextBlock head = file.head(1 << 16);
  const std::string banner(
      head.text.substr(0, std::min<std::size_t>(head.text.find(head.newline), 200)));
  // R calls a matrix of ones a pattern, and writes half of one that happens to be symmetric.
  const bool is_pattern = matches(banner, "* pattern *");
  const bool is_symmetric = matches(banner, "* symmetric*") && cells == features;
  if (!matches(banner, "%%MatrixMarket*coordinate*") || matches(banner, "*complex*") ||
      !(is_symmetric || matches(banner, "* general*"))) {
    fail("it is not a general Matrix Market file of coordinates and numbers; export it again");
  }
  const char* at = head.text.data();
  std::optional<Triple> size;
  while (!size && at < head.text.data() + head.text.size()) size = next_triple(head, at);
  if (!size) fail("it has no line with the matrix's size; the file is truncated, so copy it again");
  if ((*size)[0] != features || (*size)[1] != cells) {
    fail(
        "it claims {} features x {} barcodes, but {} features and {} barcodes are listed; check "
        "that "
        "the three files belong together",
        (*size)[0], (*size)[1], features, cells);
  }
  const double claimed = (*size)[2];
  check_memory(sizeof(Entry) * claimed, fmt::format("the {} entries that it claims", claimed));
  EntryCollector collector;
  std::size_t count = 0;
  file.scan(at - head.text.data(), 0, [&](const TextBlock& block) {
    return [&, entries = parse_entries(block, cells, features, is_pattern)] {
      for (const Entry& entry : entries) {
        collector.add(entry);
        if (is_symmetric && entry.row != entry.column)
          collector.add({entry.column, entry.row, entry.value});
      }
      count += entries.size();
    };
  });
  if (count != claimed)
    fail("it claims {} entries and holds {}; the file is truncated, so copy it again", claimed,
         count);
  return std::move(collector).finish(cells, features);
}

}  // namespace

Values read_matrix_market(const std::filesystem::path& path, std::size_t cells,
                          std::size_t features) {
  return naming_file(path, [&] { return read(path, cells, features); });
}

}  // namespace parcella
