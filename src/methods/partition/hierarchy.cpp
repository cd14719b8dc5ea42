#include "methods/partition/hierarchy.hpp"

#include <cctype>
#include <set>

#include "parcella/core/error.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/methods/tree.hpp"

namespace parcella {
namespace {

/// "a" to "z", then "aa", "ab", ...
std::string letters(std::size_t number) {
  const auto last = static_cast<char>('a' + number % 26);
  return (number < 26 ? "" : letters(number / 26 - 1)) + last;
}

/// The leaves as fine domains: by domain, and within one by falling size.
struct FineDomains {
  Categorical cells;
  std::vector<Index> of_leaves;
  std::vector<Index> domains;  ///< Per fine domain.
};

/// The parts of domain 3 are 3a, 3b, ...: unlike 3.1 and 3.10, no reader takes those for numbers.
FineDomains name_leaves(const Categorical& domains, std::vector<Index> leaves) {
  const auto sizes = count_labels(leaves);
  std::vector<Index> domain_of_leaves(sizes.size());
  for (std::size_t cell = 0; cell < leaves.size(); ++cell) {
    if (leaves[cell] >= 0) domain_of_leaves[leaves[cell]] = domains.codes[cell];
  }
  FineDomains fine{.cells = {std::move(leaves), {}}, .of_leaves = std::vector<Index>(sizes.size())};
  std::set taken(domains.levels.begin(), domains.levels.end());
  for (auto& parts : rows_by_code(domain_of_leaves, domains.levels.size())) {
    std::ranges::stable_sort(parts, std::greater(), [&](Index leaf) { return sizes[leaf]; });
    const Index domain = domain_of_leaves[parts.front()];
    const std::string& stem = domains.levels[domain];
    const bool is_number = std::isdigit(static_cast<unsigned char>(stem.back())) != 0;
    std::size_t number = 0;
    for (const Index leaf : parts) {
      std::string name = stem;
      while (parts.size() > 1 && !taken.insert(name).second) {
        name = stem + (is_number ? "" : "_") + letters(number++);
      }
      fine.of_leaves[leaf] = static_cast<Index>(fine.domains.size());
      fine.domains.push_back(domain);
      fine.cells.levels.push_back(std::move(name));
    }
  }
  for (Index& code : fine.cells.codes) code = code < 0 ? code : fine.of_leaves[code];
  return fine;
}

/// A group is named after the whole domains in it, as "1+4", or else after its parts, as "3a+3c".
std::string group_name(const std::set<Index>& group, const FineDomains& fine,
                       const Categorical& domains) {
  std::vector<std::string> names;
  const Index first = fine.domains[*group.begin()];
  if (std::ssize(group) < std::ranges::count(fine.domains, first)) {
    for (const Index part : group) names.push_back(fine.cells.levels[part]);
  } else {
    for (const Index part : group) names.push_back(domains.levels[fine.domains[part]]);
    names.erase(std::unique(names.begin(), names.end()), names.end());
  }
  return fmt::format("{}", fmt::join(names, "+"));
}

Table joins_table(std::vector<std::string> first, std::vector<std::string> second) {
  std::vector<std::int64_t> levels;
  for (auto level = std::ssize(first); level > 0; --level) levels.push_back(level);
  Table table;
  table.set("level", std::move(levels));
  table.set("first", std::move(first));
  table.set("second", std::move(second));
  return table;
}

/// Adds "tree", with every join, and "hierarchy", with those of whole domains.
void add_tables(DomainResult& result, const FineDomains& fine, std::span<const Join> joins,
                Mixture profile) {
  std::vector<std::set<Index>> groups;
  for (const Index part : fine.of_leaves) groups.push_back({part});
  std::vector<std::string> first;
  std::vector<std::string> second;
  std::vector<std::string> joined;
  std::vector<double> heights;
  std::vector<double> costs;
  auto components = first_indices(result.domains.levels.size());
  for (const Join& join : joins) {
    auto& a = groups[join.kept];
    auto& b = groups[join.dropped];
    if (*b.begin() < *a.begin()) a.swap(b);
    first.push_back(group_name(a, fine, result.domains));
    second.push_back(group_name(b, fine, result.domains));
    const auto kept = std::ranges::find(components, fine.domains[*a.begin()]);
    const auto dropped = std::ranges::find(components, fine.domains[*b.begin()]);
    if (kept != dropped) {
      const Merge merge =
          merge_of(profile, kept - components.begin(), dropped - components.begin());
      apply_merge(profile, merge);
      costs.push_back(merge.cost);
      components.erase(dropped);
    }
    a.merge(b);
    joined.push_back(group_name(a, fine, result.domains));
    heights.push_back(join.cost);
  }
  const auto whole = std::ssize(costs);
  Table& hierarchy = result.tables["hierarchy"];
  hierarchy = joins_table({first.end() - whole, first.end()}, {second.end() - whole, second.end()});
  hierarchy.set("cost", std::move(costs));
  Table& tree = result.tables["tree"];
  tree = joins_table(std::move(first), std::move(second));
  tree.set("joined", std::move(joined));
  tree.set("height", std::move(heights));
}

/// Of the levels with a quarter to a half of the domains, the one that lasts over the widest range
/// of heights. Two domains or fewer are their own coarse level.
std::size_t coarse_count(std::span<const Join> joins, std::size_t count) {
  const auto height_below = [&](std::size_t level) { return joins[joins.size() - level].cost; };
  const auto gap = [&](std::size_t level) { return height_below(level - 1) - height_below(level); };
  std::size_t best = std::min(count, std::max<std::size_t>((count + 3) / 4, 2));
  for (std::size_t level = best + 1; level <= count / 2; ++level) {
    if (gap(level) > gap(best)) best = level;
  }
  return best;
}

}  // namespace

void add_hierarchy(DomainResult& result, DomainTree tree, std::span<const int> levels,
                   Journal& journal) {
  const std::size_t count = result.domains.levels.size();
  const FineDomains fine = name_leaves(result.domains, std::move(tree.leaves));
  add_tables(result, fine, tree.joins, std::move(tree.profile));
  const Table& table = result.tables["tree"];
  result.columns.set("domain_coarse", cut_tree(table, fine.cells, coarse_count(tree.joins, count)));
  result.columns.set("domain_fine", fine.cells);
  for (const int level : levels) {
    if (static_cast<std::size_t>(level) > count) {
      journal.warn(
          fmt::format("Level {} is left out, as only {} domains were found", level, count));
      continue;
    }
    result.columns.set(fmt::format("domain_level{}", level), cut_tree(table, fine.cells, level));
  }
}

}  // namespace parcella
