#include "parcella/methods/colors.hpp"

#include "parcella/analysis/palette.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

constexpr const char* kColorsTable = "colors";
/// The Jaccard index from which two domains are the same. Above a half, matches are one to one.
constexpr double kSameDomain = 0.7;

std::string checked_color(const std::string& domain, std::string_view given) {
  std::string color = lower_case(trim(given));
  if (color.size() != 7 || color[0] != '#' ||
      color.find_first_not_of("0123456789abcdef", 1) != std::string::npos) {
    fail("the colour of '{}' is '{}'; write it as #rrggbb", domain, given);
  }
  return color;
}

}  // namespace

Names colors_of(const Names& domains, const NameMap& chosen) {
  Names colors(domains.size());
  for (std::size_t i = 0; i < domains.size(); ++i) {
    const auto found = chosen.find(domains[i]);
    if (found != chosen.end()) colors[i] = checked_color(domains[i], found->second);
  }
  Names usual = domain_colors(domains);
  if (chosen.empty()) return usual;
  for (std::size_t i = 0; i < domains.size(); ++i) {
    if (colors[i].empty() && !contains(colors, usual[i])) colors[i] = usual[i];
  }
  for (const std::string& spare : domain_colors(Names(domains.size()))) {
    const auto open = std::ranges::find(colors, "");
    if (open != colors.end() && !contains(colors, spare)) *open = spare;
  }
  // With more domains than the palette has colours, some must repeat.
  for (std::size_t i = 0; i < domains.size(); ++i) {
    if (colors[i].empty()) colors[i] = usual[i];
  }
  return colors;
}

Names colors_of(const DomainResult& result) {
  return colors_of(result.domains.levels, chosen_colors(result));
}

Names colors_of(const DomainResult& result, const Categorical& other) {
  Names colors = colors_of(result);
  if (other == result.domains) return colors;
  NameMap kept;
  Names unused = colors;
  const auto same = persisting_domains(result.domains, other);
  for (std::size_t i = 0; i < same.size(); ++i) {
    if (same[i] >= 0) kept[other.levels[i]] = std::exchange(unused[same[i]], {});
  }
  for (std::size_t i = 0; i < unused.size(); ++i) {
    if (!unused[i].empty()) kept.emplace(result.domains.levels[i], unused[i]);
  }
  return colors_of(other.levels, kept);
}

std::vector<Index> persisting_domains(const Categorical& domains, const Categorical& other) {
  const auto sizes = count_labels(domains.codes);
  std::vector<Index> same;
  for (const auto& cells : rows_by_level(other)) {
    const auto shared = count_labels(take(domains.codes, cells));
    Index& match = same.emplace_back(kUnassigned);
    for (Index i = 0; i < std::ssize(shared); ++i) {
      const auto either = static_cast<double>(cells.size() + sizes[i] - shared[i]);
      if (static_cast<double>(shared[i]) > kSameDomain * either) match = i;
    }
  }
  return same;
}

NameMap renamed_colors(const Names& domains, const NameMap& chosen, const Names& new_names,
                       std::span<const double> sizes) {
  const Names colors = colors_of(domains, chosen);
  auto order = first_indices(domains.size());
  std::ranges::stable_sort(
      order, {}, [&](Index i) { return std::pair(new_names[i] == domains[i], sizes[i]); });
  NameMap renamed;
  for (const Index i : order) renamed[new_names[i]] = colors[i];
  renamed.erase("");
  return renamed;
}

NameMap chosen_colors(const DomainResult& result) {
  const auto table = result.tables.find(kColorsTable);
  if (table == result.tables.end()) return {};
  const Categorical domains = to_categorical(table->second.at("domain"));
  const Categorical colors = to_categorical(table->second.at("color"));
  NameMap chosen;
  for (std::size_t row = 0; row < domains.size(); ++row) {
    chosen.emplace(domains.text(row), colors.text(row));
  }
  return chosen;
}

void set_colors(DomainResult& result, const NameMap& chosen) {
  Table table;
  table.set("domain", result.domains.levels);
  table.set("color", colors_of(result.domains.levels, chosen));
  result.tables[kColorsTable] = std::move(table);
}

}  // namespace parcella
