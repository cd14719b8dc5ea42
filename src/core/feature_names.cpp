#include "parcella/core/feature_names.hpp"

#include <algorithm>
#include <map>

namespace parcella {

Names FeatureNames::shown() const {
  if (aliases.empty() || !are_ensembl_ids(names)) return names;
  Names symbols = aliases;
  for (std::size_t j = 0; j < names.size(); ++j) {
    if (symbols[j].empty()) symbols[j] = names[j];
  }
  make_distinct(symbols);
  return symbols;
}

std::vector<Index> FeatureNames::match(const FeatureNames& wanted,
                                       std::span<const Index> usable) const {
  std::vector<Index> partners(wanted.names.size(), -1);
  std::vector<bool> is_taken(names.size());
  const auto pair_up = [&](const Names& asked, const Names& own, bool in_any_case) {
    if (asked.empty() || own.empty() || !std::ranges::contains(partners, -1)) return;
    const auto key = [&](const std::string& name) { return in_any_case ? lower_case(name) : name; };
    std::multimap<std::string, Index> offered;
    for (const Index j : usable) {
      if (!is_taken[j] && !own[j].empty()) offered.emplace(key(own[j]), j);
    }
    for (std::size_t j = 0; j < partners.size(); ++j) {
      const auto [first, last] = offered.equal_range(key(asked[j]));
      if (partners[j] >= 0 || first == last) continue;
      is_taken[partners[j] = first->second] = true;
      offered.erase(first);
    }
  };
  for (const bool in_any_case : {false, true}) {
    for (const Names* asked : {&wanted.names, &wanted.aliases}) {
      for (const Names* own : {&names, &aliases}) pair_up(*asked, *own, in_any_case);
    }
  }
  return partners;
}

Index FeatureNames::find(const std::string& name) const {
  return match({{name}, {}}, first_indices(names.size())).front();
}

bool are_ensembl_ids(const Names& names) {
  const auto is_id = [](const std::string& name) {
    return name.starts_with("ENS") && matches_any(name, {"*[GT][0-9][0-9][0-9][0-9][0-9][0-9]*"});
  };
  return 2 * std::ranges::count_if(names, is_id) > std::ssize(names);
}

}  // namespace parcella
