#include "workflow/cohort_report.hpp"

#include "analysis/tidy.hpp"
#include "core/text_index.hpp"
#include "parcella/core/chosen.hpp"
#include "parcella/core/error.hpp"
#include "parcella/io/csv_writer.hpp"
#include "parcella/methods/colors.hpp"
#include "readers/join_alike.hpp"
#include "store/run_json.hpp"
#include "store/summary_files.hpp"

namespace parcella {

namespace fs = std::filesystem;

std::string render_cohort_report(const CohortFolder& folder, const Names& names,
                                 DomainResult result, ReportContent content) {
  std::vector<fs::path> previews;
  for (const std::string& name : names) {
    if (fs::exists(folder.preview(name))) previews.push_back(folder.preview(name));
  }
  if (previews.empty()) {
    fail(
        "no sample has cells for the report's maps; mend those that failed, and run "
        "`parcella cohort` again");
  }
  Journal unshown;
  const Dataset dataset = join_alike(previews, ValueKind::automatic, unshown);
  Dictionary domains;
  for (const std::string& name : result.domains.levels) domains.code(name);
  domains.append(to_categorical(dataset.annotations.at("domain")), result.domains.codes);
  result.domains.levels = domains.release();
  const auto confidence = numbers_of(dataset.annotations, "confidence");
  result.confidence.assign(confidence.begin(), confidence.end());
  content.composition = read_csv(folder.root / kCompositionFile, {"sample", "domain"});
  content.colors = colors_of(result);
  content.n_cells = content.run.choices[chosen::kCells];
  return render_report(dataset, result, content);
}

std::string render_cohort_report(const CohortFolder& folder, ReportContent content) {
  const Names names = finished_samples(folder);
  content.run = read_run_json(folder.root);
  return render_cohort_report(folder, names,
                              {.method = kCohortMethod,
                               .domains = {.levels = read_result_contents(folder.root).domains},
                               .tables = read_result_tables(folder.root)},
                              std::move(content));
}

}  // namespace parcella
