#include "store/summary_files.hpp"

#include <map>

#include "io/text/csv_text.hpp"
#include "io/text/table_file.hpp"
#include "parcella/core/names.hpp"
#include "parcella/io/csv_writer.hpp"

namespace parcella {

void for_each_summary(const Summaries& summaries,
                      const std::function<void(const char*, const Table&)>& visit) {
  visit(kSamplesFile, summaries.samples);
  visit(kCompositionFile, summaries.composition);
  visit(kInstancesFile, summaries.instances);
  if (!summaries.expression.empty()) visit(kPseudobulkFile, summaries.expression);
}

void write_summaries(const fs::path& folder, const Summaries& summaries) {
  for_each_summary(summaries,
                   [&](const char* file, const Table& table) { write_csv(folder / file, table); });
}

Table read_sample_table(const fs::path& folder) {
  return read_csv(folder / kSamplesFile, read_csv(folder / kSamplesFile).names());
}

Summaries read_summaries(const fs::path& folder) {
  // Names stay text even where they look like numbers.
  const Names labels = {"sample", "domain", "feature", "length_unit"};
  const fs::path pseudobulk = folder / kPseudobulkFile;
  return {read_sample_table(folder), read_csv(folder / kCompositionFile, labels),
          read_csv(folder / kInstancesFile, labels),
          fs::exists(pseudobulk) ? read_csv(pseudobulk, labels) : Table()};
}

void annotate_samples(Table& samples, const fs::path& sheet, Journal& journal) {
  const TableFile file(sheet);
  const std::size_t key = file.require("sample");
  Selection selection;
  for (std::size_t column = 0; column < file.width(); ++column) {
    selection.columns.emplace_back(column, As::text);
  }
  Rows rows = file.read(selection);
  std::map<std::string, std::size_t, std::less<>> row_of;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::string name = unguard(rows.texts(key)[row]);
    if (name.empty() || row_of.emplace(name, row).second) continue;
    throw FileError(sheet, fmt::format("the sample '{}' has more than one row; keep one", name));
  }
  const Categorical names = to_categorical(samples.at("sample"));
  Names missing = names.levels;
  std::erase_if(missing, [&](const std::string& name) { return row_of.contains(name); });
  if (missing.size() == names.levels.size()) {
    throw FileError(sheet, fmt::format("it names none of the samples; use these names: {}",
                                       list_names(missing)));
  }
  if (!missing.empty()) {
    journal.warn(fmt::format("{} has no row for: {}", sheet.string(), list_names(missing)));
  }
  for (std::size_t column = 0; column < file.width(); ++column) {
    if (column == key || file.names()[column].empty()) continue;
    Names values(names.size());
    for (std::size_t sample = 0; sample < values.size(); ++sample) {
      const auto found = row_of.find(names.text(sample));
      if (found == row_of.end() || is_missing(rows.texts(column)[found->second])) continue;
      values[sample] = unguard(rows.texts(column)[found->second]);
    }
    samples.set(file.names()[column], std::move(values));
  }
}

}  // namespace parcella
