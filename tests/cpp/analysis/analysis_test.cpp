// The analyses, on tissues so regular that the answers can be worked out by hand.

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "parcella/analysis/compare.hpp"
#include "parcella/analysis/composition.hpp"
#include "parcella/analysis/evaluate.hpp"
#include "parcella/analysis/markers.hpp"
#include "parcella/analysis/meshes.hpp"
#include "parcella/analysis/significance.hpp"
#include "parcella/analysis/trajectory.hpp"

namespace parcella {
namespace {

using Numbers = std::vector<double>;

constexpr int kSide = 20;
constexpr double kPitch = 10;

double number(const Table& table, const std::string& column, std::size_t row) {
  if (const auto* reals = std::get_if<Numbers>(&table.at(column))) return reals->at(row);
  return static_cast<double>(std::get<std::vector<std::int64_t>>(table.at(column)).at(row));
}

/// The first row with those texts in those columns.
std::size_t row_of(const Table& table, const std::map<std::string, std::string>& wanted) {
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto matches = [&](const auto& entry) {
      return to_categorical(table.at(entry.first)).text(row) == entry.second;
    };
    if (std::ranges::all_of(wanted, matches)) return row;
  }
  throw std::out_of_range("no such row");
}

/// Square grids in µm, each with one island of kSide / 2 rows and the given number of columns.
/// The feature "mark" is high in the island alone.
struct Islands {
  explicit Islands(const std::vector<int>& widths, int layers = 1) {
    Numbers positions;
    std::vector<float> values;
    for (const int width : widths) {
      const auto sample = static_cast<Index>(dataset.samples.levels.size());
      dataset.samples.levels.push_back("s" + std::to_string(sample));
      for (int cell = 0; cell < kSide * kSide * layers; ++cell) {
        const int column = cell % kSide;
        const int row = cell / kSide % kSide;
        const int layer = cell / (kSide * kSide);
        const bool is_inside = row >= 3 && row < 3 + kSide / 2 && column >= 2 && column < 2 + width;
        positions.insert(positions.end(), {kPitch * column, kPitch * row});
        if (layers > 1) positions.push_back(kPitch * layer);
        values.insert(values.end(), {is_inside ? 8.5F : 1.5F, 0.5F + static_cast<float>(cell % 2)});
        dataset.cell_ids.push_back(std::to_string(cell));
        dataset.samples.codes.push_back(sample);
        domains.codes.push_back(is_inside ? 1 : 0);
      }
    }
    const std::size_t cells = domains.size();
    dataset.coordinates = {cells, layers > 1 ? 3U : 2U, std::move(positions)};
    dataset.um_per_unit = 1;
    dataset.values = Values::dense({cells, 2, std::move(values)});
    dataset.feature_names = {"mark", "noise"};
    dataset.kind = ValueKind::intensities;
    spatial = spatial_graph(dataset.coordinates, dataset.samples, 1, {}, journal);
  }

  Shapes shapes() const { return measure_shapes(dataset, domains, spatial, {}); }

  Dataset dataset;
  Categorical domains{{}, {"around", "island"}};
  SpatialGraph spatial;
  Journal journal;
};

TEST(Analysis, AnIslandHasItsAreaAndLeavesAHole) {
  const Islands tissue({4});
  const Shapes shapes = tissue.shapes();
  ASSERT_EQ(shapes.instances.size(), 2U);
  EXPECT_EQ(number(shapes.measures, "n_holes", 0), 1);
  EXPECT_EQ(number(shapes.measures, "n_cells", 1), 40);
  EXPECT_NEAR(number(shapes.measures, "area", 1), 40 * 100, 100);  // Its corners may be cut.
  EXPECT_NEAR(number(shapes.measures, "perimeter", 1), 2 * (40 + 100), 20);
  EXPECT_NEAR(number(shapes.measures, "x", 1), 35, 1);
  const Table means =
      instance_expression(shapes, make_expression(tissue.dataset), first_indices(1));
  EXPECT_EQ(number(means, "mean", row_of(means, {{"domain", "island"}})), 8.5);
}

TEST(Analysis, MarkersSharesAndBorders) {
  const Islands tissue({4});
  const Expression expression = make_expression(tissue.dataset);
  const Table markers = find_markers(expression, tissue.domains);
  const std::size_t best = row_of(markers, {{"domain", "island"}, {"feature", "mark"}});
  EXPECT_EQ(number(markers, "rank", best), 1);
  EXPECT_EQ(number(markers, "auc", best), 1);
  EXPECT_NEAR(number(markers, "score", best), std::sqrt(399), 1e-3);  // For two runs of ties.
  EXPECT_EQ(number(markers, "auc", best + 1), 0.5);

  const Graph& graph = tissue.spatial.graph;
  const Table overview = domain_overview(tissue.dataset.samples, tissue.domains, graph);
  EXPECT_DOUBLE_EQ(number(overview, "cell_share", 1), 0.1);
  EXPECT_EQ(number(domain_borders(tissue.domains, graph), "n_edges", 0), 2 * (4 + 10));
  // The noise alternates along rows and is constant along columns.
  const Table moran = feature_autocorrelation(expression, graph);
  EXPECT_NEAR(number(moran, "morans_i", row_of(moran, {{"feature", "noise"}})), 0, 1e-6);
  const Table types = cell_type_enrichment(tissue.dataset.samples, tissue.domains, tissue.domains);
  const std::size_t own = row_of(types, {{"domain", "island"}, {"cell_type", "island"}});
  EXPECT_NEAR(number(types, "expected", own), 4, 1e-9);
}

TEST(Analysis, EvaluationCountsTheCellsThatAgree) {
  const Islands truth({4});
  const Islands wider({8});
  const Evaluation scores =
      evaluate(truth.domains, wider.domains, truth.dataset.samples, truth.spatial.graph);
  const std::size_t island = row_of(scores.classes, {{"class", "island"}});
  EXPECT_DOUBLE_EQ(number(scores.classes, "precision", island), 0.5);
  EXPECT_DOUBLE_EQ(number(scores.classes, "recall", island), 1);
  // The 40 cells that changed sides are now paired wrongly with 40 and with 320 others.
  EXPECT_DOUBLE_EQ(number(scores.scores, "rand_index", 0), 1 - 40.0 * 360 / (400.0 * 399 / 2));
}

TEST(Analysis, ExactTestsCountTheirPermutations) {
  EXPECT_DOUBLE_EQ(TrendTest()({{1, 2, 3}, {4, 5, 6}}).p_value, 2.0 / 20);
  EXPECT_DOUBLE_EQ(TrendTest()({{1, 2}, {3, 4}, {5, 6}}).p_value, 2.0 / 90);
  EXPECT_DOUBLE_EQ(signed_rank_test(Numbers{1, 2, 0, 3, 4, 5}).p_value, 2.0 / 32);
  // With one degree of freedom, t has Cauchy's distribution; here it is 2.
  EXPECT_NEAR(paired_t_test(Numbers{1, 3}).p_value, 1 - 2 * std::atan(2) / std::numbers::pi, 1e-9);
  EXPECT_EQ(adjust_p_values(Numbers{0.5, 0.125, 0.25, 1}), (Numbers{2.0 / 3, 0.5, 0.5, 1}));
}

TEST(Analysis, SharesAreComparedBetweenGroupsOfSamples) {
  Islands tissue({3, 4, 5, 9, 10, 11});
  Categorical groups{tissue.dataset.samples.codes, {"small", "large"}};
  for (Index& code : groups.codes) code /= 3;
  tissue.dataset.annotations.set("group", groups);
  const Summaries summaries = summarize(tissue.dataset, tissue.domains, tissue.shapes(),
                                        ValueKind::intensities, tissue.journal);
  const CompareOptions options{
      .by = "group", .order = {"small", "large"}, .test = parcella::Test::mann_whitney};
  const Table tests = compare(summaries, options, tissue.journal).tests;
  const std::size_t row = row_of(tests, {{"domain", "island"}, {"measure", "cell_share"}});
  EXPECT_NEAR(number(tests, "mean_a", row), 0.1, 1e-9);
  EXPECT_NEAR(number(tests, "mean_b", row), 0.25, 1e-9);
  EXPECT_DOUBLE_EQ(number(tests, "p_value", row), 2.0 / 20);
}

TEST(Analysis, AVolumeIsMeshed) {
  const Islands tissue({10}, 8);
  const Meshes meshes = mesh_volumes(tissue.dataset, tissue.domains, tissue.spatial);
  const std::size_t island = row_of(meshes.volumes, {{"domain", "island"}});
  EXPECT_NEAR(number(meshes.volumes, "volume", island) / (100 * 100 * 80), 1, 0.2);
  // Euler's formula for a closed surface without handles.
  EXPECT_EQ(meshes.meshes[island].faces.rows(), 2 * meshes.meshes[island].vertices.rows() - 4);
}

TEST(Analysis, ATurnedSectionIsTurnedBack) {
  Islands tissue({4, 4});
  constexpr std::size_t kCells = std::size_t{kSide} * kSide;
  Matrix<double>& positions = tissue.dataset.coordinates;
  for (std::size_t cell = 0; cell < kCells; ++cell) {
    positions(kCells + cell, 0) = 0.8 * positions(cell, 0) - 0.6 * positions(cell, 1) + 500;
    positions(kCells + cell, 1) = 0.6 * positions(cell, 0) + 0.8 * positions(cell, 1) - 70;
  }
  const Stack stack =
      register_sections(tissue.dataset, tissue.domains, {.spacing = 10}, tissue.journal);
  for (std::size_t cell = 0; cell < kCells; ++cell) {
    ASSERT_NEAR(stack.coordinates(kCells + cell, 0), positions(cell, 0), kPitch / 2);
    ASSERT_NEAR(stack.coordinates(kCells + cell, 1), positions(cell, 1), kPitch / 2);
  }
  const Table volumes = mesh_stack(stack, tissue.domains, 1).volumes;
  EXPECT_NEAR(number(volumes, "volume", row_of(volumes, {{"domain", "island"}})) / (4000 * 20), 1,
              0.3);
}

TEST(Analysis, PseudotimeRisesAlongAChainOfDomains) {
  Islands tissue({4});
  const std::size_t cells = tissue.dataset.size();
  Categorical thirds{{}, {"first", "second", "third"}};
  Matrix<float> line(cells, 2);
  for (std::size_t cell = 0; cell < cells; ++cell) {
    line(cell, 0) = static_cast<float>(cell);
    thirds.codes.push_back(static_cast<Index>(3 * cell / cells));
  }
  const Trajectory found =
      trace_trajectory(tissue.dataset, thirds, line, {.root = "first"}, tissue.journal);
  for (std::size_t cell = 20; cell < cells; cell += 20) {
    EXPECT_GT(found.pseudotime[cell], found.pseudotime[cell - 20]) << cell;
  }
  const std::size_t ends = row_of(found.paga, {{"domain_a", "first"}, {"domain_b", "third"}});
  EXPECT_EQ(number(found.paga, "n_edges", ends), 0);
}

}  // namespace
}  // namespace parcella
