#include "parcella/cluster/consensus.hpp"

#include <gtest/gtest.h>

#include "parcella/cluster/mixture.hpp"

namespace parcella {
namespace {

std::vector<Index> random_labels(std::size_t rows, std::size_t count, Random& random) {
  std::vector<Index> labels(rows);
  for (std::size_t i = 0; i < rows; ++i) labels[i] = static_cast<Index>(i % count);
  random.shuffle(labels);
  return labels;
}

TEST(Consensus, MeanAssociationEqualsThatOverAllPairs) {
  constexpr std::size_t kRows = 60;
  Random random(1);
  const auto groups = random_labels(kRows, 4, random);
  std::vector<float> weights(kRows);
  for (float& weight : weights) weight = static_cast<float>(1 + random.uniform());
  const auto totals = group_weights(groups, weights);
  std::vector<Matrix<float>> shares;
  Matrix<double> expected(4, 4);
  for (const std::size_t count : {2, 3, 7}) {
    const auto labels = random_labels(kRows, count, random);
    shares.push_back(label_shares(labels, count, groups, weights));
    for (std::size_t i = 0; i < kRows; ++i) {
      for (std::size_t j = 0; j < kRows; ++j) {
        if (labels[i] != labels[j]) continue;
        expected(groups[i], groups[j]) +=
            weights[i] / totals[groups[i]] * weights[j] / totals[groups[j]] / 3;
      }
    }
  }
  const auto found = mean_association(shares);
  for (std::size_t i = 0; i < 16; ++i) EXPECT_NEAR(found.data()[i], expected.data()[i], 1e-5);
}

TEST(Consensus, FamiliesAreALevelOfTheTreeWhateverTheAssociation) {
  // Items 0 and 1 are alike, and so are 2 and 3.
  const Matrix<double> association(4, 4, {1, 0.9, 0, 0, 0.9, 1, 0, 0, 0, 0, 1, 0.8, 0, 0, 0.8, 1});
  const auto joins = link_by_average(association, {1, 1, 1, 1}, {});
  EXPECT_EQ(groups_at(joins, 3), (std::vector<Index>{0, 0, 1, 2}));
  EXPECT_EQ(groups_at(joins, 2), (std::vector<Index>{0, 0, 1, 1}));
  const std::vector<Index> families{0, 1, 1, 0};
  EXPECT_EQ(groups_at(link_by_average(association, {1, 1, 1, 1}, {.families = families}), 2),
            families);
}

TEST(Mixture, JoiningComponentsEqualsFittingTheJoinedLabels) {
  Random random(1);
  const auto labels = random_labels(200, 5, random);
  Matrix<float> points(200, 3);
  for (std::size_t i = 0; i < 600; ++i) {
    points.data()[i] = static_cast<float>(random.normal() + labels[i / 3]);
  }
  const std::vector<Index> groups{0, 1, 0, 1, 1};
  const Mixture joined = join_components(mixture_of_labels(points, {}, labels), groups);
  const Mixture fitted = mixture_of_labels(points, {}, take(groups, labels));
  for (std::size_t i = 0; i < 6; ++i) {
    EXPECT_NEAR(joined.means.data()[i], fitted.means.data()[i], 1e-4);
  }
  for (std::size_t i = 0; i < 9; ++i) {
    EXPECT_NEAR(joined.covariance.data()[i], fitted.covariance.data()[i], 1e-4);
  }
}

}  // namespace
}  // namespace parcella
