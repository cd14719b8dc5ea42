#include "io/cohort_merge.hpp"

#include <list>
#include <set>

#include "io/fingerprint.hpp"
#include "io/reader.hpp"
#include "io/summary_files.hpp"
#include "io/table_file.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/features/value_kind.hpp"
#include "parcella/io/csv_writer.hpp"

namespace parcella {
namespace {

std::vector<bool> find_alike(const std::vector<Dataset>& parts, ValueKind kind) {
  std::vector<std::pair<ValueKind, std::size_t>> forms;
  Names panels;
  for (const Dataset& part : parts) {
    const auto [own, axes] = forms.emplace_back(resolve_kind(part, kind), part.coordinates.cols());
    Fingerprint panel;
    panel.add(fmt::format("{} {}", static_cast<int>(own), axes));
    if (own != ValueKind::cell_types) panel.add(part.feature_names);
    panels.push_back(panel.text());
  }
  const std::multiset<std::string> uses(panels.begin(), panels.end());
  const auto is_rarer = [&](const auto& a, const auto& b) { return uses.count(a) < uses.count(b); };
  const auto usual = std::max_element(panels.begin(), panels.end(), is_rarer) - panels.begin();
  const Names& usual_names = parts[usual].feature_names;
  const std::set<std::string_view> features(usual_names.begin(), usual_names.end());
  std::vector<bool> is_alike;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Names& names = parts[i].feature_names;
    const std::size_t shared = std::count_if(names.begin(), names.end(),
                                             [&](auto& name) { return features.contains(name); });
    is_alike.push_back(panels[i] == panels[usual] ||
                       (forms[i] == forms[usual] && 2 * shared >= features.size()));
  }
  return is_alike;
}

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

Dataset join_alike(const std::vector<fs::path>& files, ValueKind kind, Journal& journal) {
  Journal unheard;
  std::vector<Dataset> all;
  all.reserve(files.size());
  for (const fs::path& file : files) all.push_back(read_inputs({file}, {}, unheard));
  const auto is_alike = find_alike(all, kind);
  std::vector<Dataset> parts;
  Sources sources;
  Names others;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (is_alike[i]) {
      parts.push_back(std::move(all[i]));
      sources.push_back({.name = files[i].stem()});
    } else {
      others.push_back(all[i].samples.levels.front());
    }
  }
  if (!others.empty()) {
    journal.warn("not drawn, as their values or features are unlike the other samples': " +
                 list_names(others));
  }
  Inspection joined;
  join(std::move(parts), sources, joined, journal);
  if (joined.dataset.values.cols == 0) {
    fail("no feature is in all samples; give samples of one panel, or --reference");
  }
  return std::move(joined.dataset);
}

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

Table read_composition(const CohortFolder& folder) {
  return read_csv(folder.root / kCompositionFile, {"sample", "domain"});
}

}  // namespace parcella
