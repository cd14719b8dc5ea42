#include "methods/guide/editor.hpp"

#include <charconv>
#include <ranges>

#include "analysis/tidy.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/methods/tree.hpp"

namespace parcella {
namespace {

constexpr std::size_t kMostDomains = 1000;
constexpr const char* kTree = "tree";
constexpr const char* kFine = "domain_fine";

Names texts_of(const Table& table, std::string_view column) {
  if (table.empty()) return {};
  const Categorical values = to_categorical(table.at(column));
  Names texts;
  for (std::size_t row = 0; row < values.size(); ++row) texts.emplace_back(values.text(row));
  return texts;
}

std::vector<std::size_t> sizes_of(const Categorical& domains) {
  auto sizes = count_labels(domains.codes);
  sizes.resize(domains.levels.size());
  return sizes;
}

/// "fine" for "domain_fine", "5" for "domain_k5" or "domain_level5", and nothing for other columns.
std::string level_in(const std::string& column) {
  if (column == "domain_coarse" || column == kFine) return column.substr(column.find('_') + 1);
  if (!matches_any(column, {"domain_k?*", "domain_level?*"})) return {};
  return column.substr(column.find_last_not_of("0123456789") + 1);
}

/// A column comes before the tree, so that the names are those that the user has seen.
Categorical domains_at_level(const DomainResult& result, const std::string& level) {
  Names levels;
  for (const auto& [name, column] : result.columns) {
    if (level_in(name) == level) return to_categorical(column);
    if (!level_in(name).empty()) levels.push_back(level_in(name));
  }
  const auto tree = result.tables.find(kTree);
  if (const Column* fine = result.columns.find(kFine); fine && tree != result.tables.end()) {
    std::size_t count = 0;
    std::from_chars(level.data(), level.data() + level.size(), count);
    if (std::to_string(count) == level) return cut_tree(tree->second, to_categorical(*fine), count);
    levels.emplace_back("a number of domains");
  }
  if (levels.empty()) fail("the result has one level; `level` needs a result of partition");
  fail("the result has no level '{}'; give `level` one of: {}", level, list_names(levels));
}

/// The names that renamings and marks have given.
Names given_names(const DomainResult& result) {
  const auto edits = result.tables.find(kEditsTable);
  if (edits == result.tables.end()) return {};
  const Table& table = edits->second;
  Names names;
  for (const auto& [action, domain, value] : std::views::zip(
           texts_of(table, "action"), texts_of(table, "domain"), texts_of(table, "value"))) {
    if (action == "rename" || action == "mark") names.push_back(action == "mark" ? domain : value);
  }
  return names;
}

/// Per domain of `before`, the one of `after` that has exactly its cells, or kUnassigned.
std::vector<Index> unchanged_domains(const Categorical& before, const Categorical& after) {
  const auto sizes = sizes_of(after);
  std::vector<Index> same;
  for (const auto& cells : rows_by_level(before)) {
    const Index first = cells.empty() ? kUnassigned : after.codes[cells.front()];
    const bool is_same =
        first >= 0 && sizes[first] == cells.size() &&
        std::ranges::all_of(cells, [&](Index cell) { return after.codes[cell] == first; });
    same.push_back(is_same ? first : kUnassigned);
  }
  return same;
}

}  // namespace

void log_edit(DomainResult& result, const char* action, const std::string& domain,
              const std::string& value, std::size_t cells) {
  Table& edits = result.tables[kEditsTable];
  const auto with = [&](const char* column, const std::string& text) {
    Names texts = texts_of(edits, column);
    texts.push_back(text);
    return texts;
  };
  std::vector<Count> counts;
  if (!edits.empty()) counts.assign_range(numbers_of(edits, "n_cells"));
  counts.push_back(static_cast<Count>(cells));
  Table longer;
  longer.set("action", with("action", action));
  longer.set("domain", with("domain", domain));
  longer.set("value", with("value", value));
  longer.set("n_cells", std::move(counts));
  edits = std::move(longer);
}

Editor::Editor(const Dataset& dataset, const DomainResult& source, const Marks& marks,
               Journal& journal)
    : source_(source),
      result_{.method = source.method,
              .settings = source.settings,
              .domains = source.domains,
              .confidence = source.confidence,
              .columns = source.columns},
      marked_(dataset.size(), kUnassigned) {
  for (const char* name : {kTree, "k_evidence", kEditsTable}) {
    if (source.tables.contains(name)) result_.tables[name] = source.tables.at(name);
  }
  // Probabilities are of the domains as they were.
  for (const auto& [name, matrix] : source.embeddings) {
    if (name.starts_with("X_")) result_.embeddings[name] = matrix;
  }
  colors_.insert_range(std::views::zip(source.domains.levels, colors_of(source)));
  result_.domains.codes.resize(dataset.size(), kUnassigned);
  result_.confidence.resize(dataset.size(), 1);

  if (!marks.level.empty()) choose_level(marks.level);
  if (const Column* column = source.columns.find(kMarkedColumn)) {
    // The names come from the domains, so that a label which was changed outside stands.
    const Categorical earlier = to_categorical(*column);
    for (std::size_t cell = 0; cell < earlier.size(); ++cell) {
      if (earlier.codes[cell] < 0 || source.domains.codes[cell] < 0) continue;
      result_.domains.codes[cell] = marked_[cell] =
          code_of(source.domains.levels[source.domains.codes[cell]]);
    }
  }
  rename(marks.rename);
  add_marks(marked_cells(dataset, marks.marks, journal), marks.marks);
  recolor(marks.colors);
}

void Editor::choose_level(const std::string& level) {
  Categorical domains = domains_at_level(source_, level);
  pass_names(domains);
  const Names colors = colors_of(source_, domains);
  for (std::size_t i = 0; i < colors.size(); ++i) colors_[domains.levels[i]] = colors[i];
  result_.domains = std::move(domains);
  result_.tables.erase("k_evidence");
  log_edit(result_, "level", "", level, result_.domains.size());
}

void Editor::pass_names(Categorical& other) const {
  const Names given = given_names(result_);
  if (given.empty()) return;
  const auto same = persisting_domains(result_.domains, other);
  for (std::size_t i = 0; i < same.size(); ++i) {
    if (same[i] < 0) continue;
    const std::string& name = result_.domains.levels[same[i]];
    if (contains(given, name) && !contains(other.levels, name)) other.levels[i] = name;
  }
}

void Editor::name_levels() {
  for (const std::string& name : result_.columns.names()) {
    if (level_in(name).empty()) continue;
    Categorical other = to_categorical(result_.columns.at(name));
    const Names before = other.levels;
    pass_names(other);
    if (name == kFine && result_.tables.contains(kTree)) {
      Table& tree = result_.tables[kTree];
      const Names groups = texts_of(tree, "joined");
      for (auto&& [old, now] : std::views::zip(before, other.levels)) {
        if (contains(groups, now)) now = old;
        if (now == old) continue;
        for (const char* side : {"first", "second"}) {
          Names parts = texts_of(tree, side);
          std::ranges::replace(parts, old, now);
          tree.set(side, std::move(parts));
        }
      }
    }
    result_.columns.set(name, std::move(other));
  }
}

void Editor::rename(const NameMap& names) {
  Categorical& domains = result_.domains;
  const auto sizes = sizes_of(domains);
  Names levels = domains.levels;
  for (const auto& [old, name] : names) {
    const std::size_t at = std::ranges::find(domains.levels, trim(old)) - domains.levels.begin();
    if (at == levels.size()) {
      fail("there is no domain '{}'; the domains are: {}", old, list_names(domains.levels, 30));
    }
    if (trim(name).empty()) fail("the new name of '{}' is empty; give one", old);
    levels[at] = renamed_[domains.levels[at]] = trim(name);
  }
  for (const auto& [old, name, size] : std::views::zip(domains.levels, levels, sizes)) {
    if (name != old) log_edit(result_, "rename", old, name, size);
  }
  colors_ = renamed_colors(domains.levels, colors_, levels,
                           std::vector<double>(sizes.begin(), sizes.end()));
  Categorical merged = to_categorical(levels);
  for (auto* codes : {&domains.codes, &marked_}) {
    for (Index& code : *codes) code = code < 0 ? code : merged.codes[code];
  }
  domains.levels = std::move(merged.levels);
}

std::string Editor::current_name(const std::string& name) const {
  const std::string trimmed(trim(name));
  const auto found = renamed_.find(trimmed);
  return found == renamed_.end() || contains(result_.domains.levels, trimmed) ? trimmed
                                                                              : found->second;
}

Index Editor::code_of(const std::string& name) {
  Names& levels = result_.domains.levels;
  const auto code = static_cast<Index>(std::ranges::find(levels, name) - levels.begin());
  if (code < std::ssize(levels)) return code;
  if (levels.size() >= kMostDomains) {
    fail("the marks make more than {} domains; are those the right labels?", kMostDomains);
  }
  levels.push_back(name);
  return code;
}

void Editor::add_marks(const Categorical& cells, std::span<const Mark> marks) {
  std::vector<Index> codes;
  for (const auto& [name, size] : std::views::zip(cells.levels, sizes_of(cells))) {
    codes.push_back(code_of(current_name(name)));
    log_edit(result_, "mark", current_name(name), "", size);
  }
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    if (cells.codes[cell] >= 0) marked_[cell] = codes[cells.codes[cell]];
  }
  for (const Mark& mark : marks) {
    if (!mark.color.empty()) colors_.emplace(current_name(mark.domain), mark.color);
  }
}

void Editor::recolor(const NameMap& colors) {
  for (const auto& [given, color] : colors) {
    const std::string name = current_name(given);
    // The page keeps the colour of a domain whose marks were undone.
    if (!contains(result_.domains.levels, name) || colors_[name] == lower_case(color)) continue;
    colors_[name] = color;
    log_edit(result_, "color", name, color, 0);
  }
}

void Editor::carry_tables() {
  const Names& before = source_.domains.levels;
  const auto same = unchanged_domains(source_.domains, result_.domains);
  for (const auto& [name, table] : source_.tables) {
    if (table.find("domain") == nullptr || table.find("cell_id") != nullptr) continue;
    std::vector<Index> rows;
    Names domains;
    for (const auto& [row, domain] : std::views::enumerate(texts_of(table, "domain"))) {
      const std::size_t at = std::ranges::find(before, domain) - before.begin();
      if (at == before.size() || same[at] < 0) continue;
      rows.push_back(static_cast<Index>(row));
      domains.push_back(result_.domains.levels[same[at]]);
    }
    if (rows.empty() || result_.tables.contains(name)) continue;
    (result_.tables[name] = take_rows(table, rows)).set("domain", std::move(domains));
  }
}

DomainResult Editor::finish() && {
  Categorical& domains = result_.domains;
  bool has_marks = false;
  for (std::size_t cell = 0; cell < domains.size(); ++cell) {
    if (marked_[cell] >= 0) {
      domains.codes[cell] = marked_[cell];
      result_.confidence[cell] = 1;
      has_marks = true;
    }
    if (domains.codes[cell] < 0) result_.confidence[cell] = 0;
  }
  if (has_marks) {
    result_.columns.set(kMarkedColumn,
                        to_categorical(Categorical{std::move(marked_), domains.levels}));
  }
  domains = to_categorical(domains);
  name_levels();
  set_colors(result_, colors_);
  carry_tables();
  return std::move(result_);
}

DomainResult edit_domains(const Dataset& dataset, const DomainResult& result, const Marks& marks,
                          Journal& journal) {
  return Editor(dataset, result, marks, journal).finish();
}

}  // namespace parcella
