#include "parcella/readers/gmt.hpp"

#include <ranges>
#include <set>

#include "io/files.hpp"
#include "io/text/text_file.hpp"

namespace parcella {
namespace {

/// Without the quotation marks that a spreadsheet adds.
Names fields_of(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  Names fields;
  for (const auto part : line | std::views::split('\t')) {
    std::string_view field = trim(std::string_view(part));
    if (field.size() >= 2 && field.front() == '"' && field.back() == '"')
      field = field.substr(1, field.size() - 2);
    fields.emplace_back(field);
  }
  return fields;
}

GeneSets parse_sets(const TextBlock& block) {
  GeneSets sets;
  for (const auto line : block.text | std::views::split(block.newline)) {
    const Names fields = fields_of(std::string_view(line));
    if (std::ranges::all_of(fields, &std::string::empty) || fields[0].starts_with('#')) continue;
    if (fields.size() < 2 || fields[0].empty()) {
      fail(
          "line {} is no gene set; a GMT file has a name, a description and the genes, with tabs "
          "between them",
          block.line_of(line.data()));
    }
    Names& genes = sets.emplace_back(fields[0], Names()).second;
    for (const std::string& field : fields | std::views::drop(2)) {
      // Enrichr's files put a weight after a comma.
      if (!field.empty()) genes.push_back(field.substr(0, field.find(',')));
    }
  }
  return sets;
}

}  // namespace

GeneSets read_gmt(const fs::path& file) {
  if (!fs::exists(file)) {
    throw FileError(file, "there is no such file; check the path",
                    std::errc::no_such_file_or_directory);
  }
  return naming_file(file, [&] {
    TextFile text(file);
    text.head(1 << 16);  // Finds out what ends a line.
    GeneSets sets;
    text.scan(0, '\0', [&](const TextBlock& block) -> std::function<void()> {
      return [&sets, found = parse_sets(block)] { sets.append_range(found); };
    });
    if (sets.empty()) fail("it has no gene sets; add a line for each");
    std::set<std::string_view> names;
    for (const auto& [name, genes] : sets) {
      if (!names.insert(name).second) fail("two gene sets are named '{}'; rename one", name);
    }
    return sets;
  });
}

}  // namespace parcella
