#include "parcella/methods/tree.hpp"

#include <gtest/gtest.h>

#include "parcella/core/error.hpp"

namespace parcella {
namespace {

Table small_tree() {
  Table tree;
  tree.set("first", std::vector<std::string>{"1a", "1"});
  tree.set("second", std::vector<std::string>{"1b", "2"});
  tree.set("joined", std::vector<std::string>{"1", "1+2"});
  return tree;
}

TEST(Tree, ACutKeepsMissingCellsAndLabelsOutsideTheTree) {
  const Categorical fine{{0, 1, 2, 3, kUnassigned}, {"1a", "1b", "2", "rest"}};
  EXPECT_EQ(cut_tree(small_tree(), fine, 3), fine);
  EXPECT_EQ(cut_tree(small_tree(), fine, 2),
            (Categorical{{0, 0, 1, 2, kUnassigned}, {"1", "2", "rest"}}));
  EXPECT_EQ(cut_tree(small_tree(), fine, 1),
            (Categorical{{0, 0, 0, 1, kUnassigned}, {"1+2", "rest"}}));
}

TEST(Tree, RefusesAMissingLevelAndTheLabelsOfAnotherRun) {
  const Categorical fine{{0, 1, 2}, {"1a", "1b", "2"}};
  EXPECT_THROW(cut_tree(small_tree(), fine, 0), InputError);
  EXPECT_THROW(cut_tree(small_tree(), fine, 4), InputError);
  EXPECT_THROW(cut_tree(small_tree(), {{0, 1, 2}, {"1", "2a", "2b"}}, 2), InputError);
}

}  // namespace
}  // namespace parcella
