#include <cmath>

#include "parcella/core/error.hpp"
#include "parcella/methods/colors.hpp"
#include "parcella/methods/reference.hpp"

namespace parcella {
namespace {

/// Keeps rows in proportion to their old domain's cells, so that a merged domain is a fair draw.
LabeledRows relabel(const LabeledRows& set, const Categorical& renamed,
                    const std::vector<double>& cells) {
  const auto members = rows_by_code(set.domains, cells.size());
  std::vector<double> cells_per_row(renamed.levels.size());
  for (std::size_t old = 0; old < cells.size(); ++old) {
    if (renamed.codes[old] < 0) continue;
    double& most = cells_per_row[renamed.codes[old]];
    most = std::max(most, cells[old] / static_cast<double>(members[old].size()));
  }
  std::vector<Index> kept;
  Random random(kDefaultSeed);
  for (std::size_t old = 0; old < cells.size(); ++old) {
    if (renamed.codes[old] < 0) continue;
    const auto count = std::lround(cells[old] / cells_per_row[renamed.codes[old]]);
    for (const Index i : random.sample(members[old].size(), count)) kept.push_back(members[old][i]);
  }
  return {take_rows(set.rows, kept), take(renamed.codes, take(set.domains, kept))};
}

}  // namespace

Reference edit_reference(const Reference& reference,
                         const std::map<std::string, std::string>& rename,
                         const std::vector<std::string>& drop) {
  std::vector<std::string> names = reference.domains;
  const auto name_of_domain = [&](const std::string& old) -> std::string& {
    const auto found = std::find(reference.domains.begin(), reference.domains.end(), old);
    if (found == reference.domains.end()) {
      fail("there is no domain '{}'; the domains are: {}", old, list_names(reference.domains, 30));
    }
    return names[found - reference.domains.begin()];
  };
  for (const auto& [old, name] : rename) {
    if (name.empty()) fail("the new name of '{}' is empty; give one, or drop the domain", old);
    name_of_domain(old) = name;
  }
  for (const std::string& old : drop) name_of_domain(old).clear();
  const Categorical renamed = to_categorical(names);
  if (renamed.levels.empty()) fail("every domain is dropped; keep at least one");

  Reference edited = reference;
  edited.domains = renamed.levels;
  edited.cells.assign(renamed.levels.size(), 0);
  edited.profiles = Matrix<float>(renamed.levels.size(), reference.profiles.cols());
  for (std::size_t old = 0; old < names.size(); ++old) {
    const Index domain = renamed.codes[old];
    if (domain < 0) continue;
    edited.cells[domain] += reference.cells[old];
    const auto share = static_cast<float>(reference.cells[old] / edited.cells[domain]);
    for (std::size_t j = 0; j < edited.profiles.cols(); ++j) {
      edited.profiles(domain, j) +=
          share * (reference.profiles(old, j) - edited.profiles(domain, j));
    }
  }
  if (edited.classifier) {
    for (Index& domain : edited.classifier->domains) {
      if (domain >= 0) domain = renamed.codes[domain];
    }
  }
  edited.exemplars = relabel(reference.exemplars, renamed, reference.cells);
  edited.pseudo_nodes = relabel(reference.pseudo_nodes, renamed, reference.cells);
  if (names != reference.domains) {
    edited.colors = renamed_colors(reference.domains, reference.colors, names, reference.cells);
  }
  return edited;
}

}  // namespace parcella
