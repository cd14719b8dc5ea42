#include "cohort/merge.hpp"

#include <list>

#include "io/files.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/io/csv_writer.hpp"
#include "store/summary_files.hpp"

namespace parcella {
namespace {

/// The columns of any of the tables, as text.
Table merge_sample_tables(const CohortFolder& folder, const Names& names) {
  Names order;
  std::map<std::string, Names> columns;
  std::size_t rows = 0;
  for (const std::string& name : names) {
    const Table table = read_sample_table(folder.summary(name));
    for (const auto& [key, column] : table) {
      if (!columns.contains(key)) order.push_back(key);
      Names& merged = columns[key];
      merged.resize(rows);
      const Names& texts = std::get<Names>(column);
      merged.insert(merged.end(), texts.begin(), texts.end());
    }
    rows += table.rows();
  }
  Table merged;
  for (const std::string& key : order) {
    columns[key].resize(rows);
    merged.set(key, std::move(columns[key]));
  }
  return merged;
}

/// The rows of all, under their one header. Returns whether any sample has the file.
bool append_tables(const CohortFolder& folder, const Names& names, const char* file,
                   const fs::path& target) {
  OutputFile merged(target);
  bool has_header = false;
  for (const std::string& name : names) {
    check_interrupt();
    const fs::path part = folder.summary(name) / file;
    if (!fs::exists(part)) continue;
    std::string text(fs::file_size(part), '\0');
    if (!std::ifstream(part, std::ios::binary).read(text.data(), std::ssize(text))) {
      throw FileError(part, "it cannot be read; run the command again");
    }
    merged.write(std::string_view(text).substr(has_header ? text.find('\n') + 1 : 0));
    has_header = true;
  }
  merged.close();
  return has_header;
}

}  // namespace

void merge_summaries(const CohortFolder& folder, const Names& names) {
  std::list<StagedFile> files;
  write_csv(files.emplace_back(folder.root / kSamplesFile).path(),
            merge_sample_tables(folder, names));
  for (const char* file : {kCompositionFile, kInstancesFile, kPseudobulkFile}) {
    if (append_tables(folder, names, file, files.emplace_back(folder.root / file).path())) continue;
    files.pop_back();
    fs::remove(folder.root / file);
  }
  for (StagedFile& file : files) file.commit();
}

}  // namespace parcella
