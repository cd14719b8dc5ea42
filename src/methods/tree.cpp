#include "parcella/methods/tree.hpp"

#include "parcella/core/error.hpp"

namespace parcella {

Categorical cut_tree(const Table& tree, const Categorical& fine, std::size_t level) {
  const std::size_t leaves = tree.rows() + 1;
  if (level < 1 || level > leaves) {
    fail("the tree has no level of {} domains; give 1 to {}", level, leaves);
  }
  const auto first = to_categorical(tree.at("first"));
  const auto second = to_categorical(tree.at("second"));
  const auto joined = to_categorical(tree.at("joined"));
  std::vector<std::string> names = fine.levels;
  for (std::size_t row = 0; row < leaves - level; ++row) {
    for (const std::string_view part : {first.text(row), second.text(row)}) {
      if (std::ranges::find(names, part) == names.end()) {
        fail("the tree joins '{}', which is no fine domain; take both from one result", part);
      }
      std::ranges::replace(names, part, joined.text(row));
    }
  }
  Categorical groups = to_categorical(names);
  std::vector<Index> codes = fine.codes;
  for (Index& code : codes) code = code < 0 ? code : groups.codes[code];
  return {std::move(codes), std::move(groups.levels)};
}

}  // namespace parcella
