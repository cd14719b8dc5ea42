#include "parcella/readers/sample_sheet.hpp"

#include <set>

#include "io/text/csv_text.hpp"
#include "io/text/table_file.hpp"
#include "parcella/io/csv_writer.hpp"
#include "readers/reader.hpp"

namespace parcella {
namespace {

/// A sheet names two columns and describes samples; a table of cells has far more rows.
bool has_sheet_columns(const TableFile& file) {
  return file.find({"sample"}) && file.find({"path"}) &&
         !file.find({"x", "*centroid*", "cellid", "objectid"});
}

fs::path resolve(const fs::path& sheet, const std::string& path) {
  return fs::absolute(sheet.parent_path() / path);
}

void check_rows(const std::vector<SheetRow>& rows, bool paths_must_exist) {
  if (rows.empty()) fail("the sheet has no rows; add one for each sample");
  std::set<std::string> names;
  for (const SheetRow& row : rows) {
    if (row.sample.empty())
      fail("the row of '{}' has no sample name; fill it in", row.path.string());
    if (!names.insert(row.sample).second) {
      fail("the sample '{}' has more than one row; give each row its own name", row.sample);
    }
    if (row.path.empty()) fail("the sample '{}' has no path; fill it in", row.sample);
    if (paths_must_exist && !fs::exists(row.path)) {
      fail("the sample '{}' is not at {}; a relative path starts from the sheet's folder",
           row.sample, row.path.string());
    }
  }
}

}  // namespace

bool is_sample_sheet(const fs::path& file) {
  if (!fs::is_regular_file(file) ||
      !matches_any(file.filename().string(), {"*.[ct]sv", "*.[ct]sv.gz", "*.txt"})) {
    return false;
  }
  return has_sheet_columns(TableFile(file));
}

std::vector<SheetRow> read_sample_sheet(const fs::path& file, bool paths_must_exist) {
  const TableFile table(file);
  const std::size_t sample = table.require("sample");
  const std::size_t path = table.require("path");
  Selection selection;
  for (std::size_t column = 0; column < table.width(); ++column)
    selection.columns.emplace_back(column, As::text);
  Rows texts = table.read(selection);
  std::vector<SheetRow> rows(texts.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t column = 0; column < table.width(); ++column) {
      const std::string text = unguard(texts.texts(column)[i]);
      const std::string& key = table.key(column);
      if (column == sample) {
        rows[i].sample = text;
      } else if (column == path) {
        if (!text.empty()) rows[i].path = resolve(file, text);
      } else if (key == "mask" || key == "channels" || key == "excluderegions") {
        rows[i].columns.emplace_back(key == "excluderegions" ? "exclude_regions" : key,
                                     is_missing(text) ? "" : resolve(file, text).string());
      } else if (!table.names()[column].empty()) {
        rows[i].columns.emplace_back(key == "umperunit" ? "um_per_unit" : table.names()[column],
                                     is_missing(text) ? "" : text);
      }
    }
  }
  naming_file(file, [&] { check_rows(rows, paths_must_exist); });
  return rows;
}

void write_sample_sheet(const fs::path& file, const std::vector<SheetRow>& rows) {
  std::vector<std::pair<std::string, Names>> columns = {{"sample", {}}, {"path", {}}};
  for (const SheetRow& row : rows) {
    columns[0].second.push_back(row.sample);
    columns[1].second.push_back(row.path.string());
    columns.resize(std::max(columns.size(), 2 + row.columns.size()));
    for (std::size_t j = 0; j < row.columns.size(); ++j) {
      columns[2 + j].first = row.columns[j].first;
      columns[2 + j].second.push_back(row.columns[j].second);
    }
  }
  Table table;
  for (auto& [name, texts] : columns) table.set(name, std::move(texts));
  write_csv(file, table);
}

}  // namespace parcella
