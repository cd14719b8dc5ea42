#include "methods/partition/hierarchy.hpp"

#include "parcella/core/error.hpp"

namespace parcella {
namespace {

/// Per domain its group, which is named after its domains, as in "1+4".
Categorical named_groups(std::vector<Index> groups, std::size_t count, const Categorical& domains) {
  Categorical named{std::move(groups), std::vector<std::string>(count)};
  for (std::size_t domain = 0; domain < named.size(); ++domain) {
    std::string& name = named.levels[named.codes[domain]];
    name += (name.empty() ? "" : "+") + domains.levels[domain];
  }
  return named;
}

}  // namespace

void add_hierarchy(DomainResult& result, Mixture profile, std::span<const int> levels,
                   Journal& journal) {
  const std::size_t count = result.domains.levels.size();
  std::vector<Categorical> groupings(count + 1);
  auto groups = first_indices(count);
  groupings[count] = named_groups(groups, count, result.domains);
  std::vector<std::int64_t> left;
  std::vector<std::string> first;
  std::vector<std::string> second;
  std::vector<double> costs;
  for (std::size_t level = count - 1; level > 0; --level) {
    const Merge merge = cheapest_merge(profile, 0);
    apply_merge(profile, merge);
    left.push_back(static_cast<std::int64_t>(level));
    first.push_back(groupings[level + 1].levels[merge.kept]);
    second.push_back(groupings[level + 1].levels[merge.dropped]);
    costs.push_back(merge.cost);
    const auto dropped = static_cast<Index>(merge.dropped);
    for (Index& group : groups) {
      group = group == dropped ? static_cast<Index>(merge.kept) : group - (group > dropped ? 1 : 0);
    }
    groupings[level] = named_groups(groups, level, result.domains);
  }
  Table& table = result.tables["hierarchy"];
  table.set("level", std::move(left));
  table.set("first", std::move(first));
  table.set("second", std::move(second));
  table.set("cost", std::move(costs));

  for (const int level : levels) {
    if (static_cast<std::size_t>(level) > count) {
      journal.warn(
          fmt::format("Level {} is left out, as only {} domains were found", level, count));
      continue;
    }
    Categorical column{result.domains.codes, groupings[level].levels};
    for (Index& code : column.codes) code = code < 0 ? code : groupings[level].codes[code];
    result.columns.set(fmt::format("domain_level{}", level), std::move(column));
  }
}

}  // namespace parcella
