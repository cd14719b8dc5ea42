// The extension and a whole study, on a small simulated cohort.

#include "parcella/analysis/metrics.hpp"
#include "parcella/io/csv_writer.hpp"
#include "parcella/simulate/simulate.hpp"
#include "parcella/store/h5ad_writer.hpp"
#include "parcella/store/reference_file.hpp"
#include "parcella/workflow/analyses.hpp"
#include "parcella/workflow/run.hpp"
#include "scratch.hpp"
#include "support.hpp"

namespace parcella {
namespace {

Categorical truth_of(const Dataset& dataset) {
  return to_categorical(dataset.annotations.at("truth"));
}

/// The share of the cells that truly are `truth` whose domain's name starts with `name`.
double recall(const Dataset& dataset, const DomainResult& result, const std::string& truth,
              const std::string& name) {
  const Categorical planted = truth_of(dataset);
  double cells = 0;
  double found = 0;
  for (std::size_t cell = 0; cell < planted.size(); ++cell) {
    if (planted.text(cell) != truth) continue;
    ++cells;
    found += result.domains.text(cell).starts_with(name) ? 1 : 0;
  }
  return found / cells;
}

/// A reference from the planted domains of one sample, and two other samples to label.
class Extend : public WithFiles {
 protected:
  explicit Extend(Measurement values = Measurement::intensities) {
    const Dataset cohort =
        simulate({.samples = 3, .cells = 1200, .domains = 4, .values = values, .purity = 0.8});
    const std::vector<Index> cells = first_indices(cohort.size());
    const Dataset labeled = take_cells(cohort, std::span(cells).first(1200));
    query = take_cells(cohort, std::span(cells).subspan(1200));
    reference = build_reference(labeled, truth_of(labeled), {}, {}, journal);
  }

  DomainResult extended(const Reference& from, Variant variant = Variant::adaptive) {
    return extend(query, {}, {.reference = std::make_shared<Reference>(from), .variant = variant},
                  journal);
  }

  Journal journal;
  Dataset query;
  Reference reference;
};

class ExtendCounts : public Extend {
 protected:
  ExtendCounts() : Extend(Measurement::counts) {}
};

TEST_F(Extend, BothVariantsCarryTheNames) {
  for (const Variant variant : {Variant::adaptive, Variant::paper}) {
    const DomainResult result = extended(reference, variant);
    for (const std::string& name : reference.domains) {
      EXPECT_GT(recall(query, result, name, name), 0.75) << name;
    }
  }
}

TEST_F(Extend, ADroppedDomainReturnsAsNovelOnAnyThreadCount) {
  const Reference fewer = edit_reference(reference, {{"region_1", "first"}}, {"region_3"});
  const DomainResult result = on_threads(1, [&] { return extended(fewer); });
  EXPECT_GT(recall(query, result, "region_3", "novel"), 0.7);
  EXPECT_GT(recall(query, result, "region_1", "first"), 0.75);
  EXPECT_EQ(result.domains, on_threads(4, [&] { return extended(fewer); }).domains);
}

TEST_F(ExtendCounts, AStoredReferenceLabelsAQueryThatLacksGenes) {
  write_reference(at("reference.h5"), reference);
  const Reference stored = read_reference(at("reference.h5"));
  EXPECT_TRUE(stored == reference);
  std::vector<Index> kept = first_indices(query.values.cols);
  std::erase_if(kept, [](Index gene) { return gene % 3 == 0; });
  query.values = take_columns(query.values, kept);
  query.feature_names = take(query.feature_names, kept);
  const DomainResult result = extended(stored);
  for (const std::string& name : reference.domains) {
    EXPECT_GT(recall(query, result, name, name), 0.75) << name;
  }
}

using Workflow = WithFiles;

TEST_F(Workflow, AResultFolderIsWrittenDescribedComparedAndReported) {
  Journal journal;
  const Dataset cohort = simulate({.samples = 4, .cells = 600, .domains = 3, .purity = 0.8});
  write_h5ad(at("cohort.h5ad"), cohort);
  for (const Method& method :
       {partition_method({.n_domains = {3}}), scgp_method({.n_domains = {3}})}) {
    const std::string folder = at(method.name);
    const DomainResult result =
        run_method(method, {.inputs = {at("cohort.h5ad")}, .output = {.folder = folder}}, journal);
    const double ari = adjusted_rand_index(truth_of(cohort).codes, result.domains.codes);
    EXPECT_GT(ari, 0.6) << method.name;

    const StudyOptions study{.folder = folder};
    const Table scores = evaluate_result({.study = study, .truth = "truth"}, journal).scores;
    EXPECT_NEAR(std::get<std::vector<double>>(scores.at("ari")).back(), ari, 1e-9);
    describe_result({.study = study}, journal);
    EXPECT_EQ(read_csv(at(method.name + "/markers.csv")).rows(), 3 * cohort.values.cols);
    const Table tests =
        compare_result({.study = study, .compare = {.by = "condition"}}, journal).tests;
    EXPECT_EQ(to_categorical(tests.at("group_b")).levels, Names{"disease"});
    std::filesystem::remove(at(method.name + "/report.html"));
    report_result({.study = study}, journal);
    EXPECT_NE(contents(method.name + "/report.html").find("cell_share"), std::string::npos);
  }
}

}  // namespace
}  // namespace parcella
