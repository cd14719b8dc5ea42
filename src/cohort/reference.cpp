#include "cohort/reference.hpp"

#include <set>

#include "parcella/core/chosen.hpp"
#include "parcella/core/error.hpp"
#include "parcella/methods/partition.hpp"
#include "parcella/store/reference_file.hpp"
#include "readers/join_alike.hpp"
#include "store/fingerprint.hpp"

namespace parcella {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLeastCellsPerSample = 4000;

void copy_reference(const CohortOptions& options, const CohortFolder& folder) {
  const fs::path given = options.reference;
  const std::string fingerprint =
      Fingerprint().add_reference(fs::is_directory(given) ? given / kReferenceFile : given).text();
  if (is_current(folder.reference(), fingerprint)) return;
  StagedFolder staged(folder.reference(), true);
  write_reference(staged.path() / kReferenceFile, read_reference(given));
  commit_with_fingerprint(staged, fingerprint, {}, {}, {});
}

Record fit_settings(const CohortOptions& options) {
  Record settings = preparation_settings(options);
  settings.set("n_domains", options.n_domains.value_or(0));
  settings.set("draw_size", options.draw_size);
  return settings;
}

/// The run that fitted the folder's reference, if this one would ask the same of it. The version
/// plays no part, so that a cohort keeps its domains when Parcella is upgraded.
std::optional<RunRecord> find_earlier_fit(const CohortOptions& options, const CohortFolder& folder,
                                          const std::vector<SheetRow>& rows) {
  if (options.output.force || !fs::exists(folder.reference() / kReferenceFile)) return std::nullopt;
  RunRecord fit = read_run_json(folder.reference());
  // In format 1, only the cohort's own run.json has the settings.
  const Record settings = fit.settings.empty() ? read_run_json(folder.root).settings : fit.settings;
  const Names seen = fit.choices[chosen::kReferenceSamples].value_or(Names());
  const auto was_seen = [&](const SheetRow& row) { return contains(seen, row.sample); };
  const bool is_same =
      fit_settings(options_from<CohortOptions>(settings)) == fit_settings(options) &&
      std::any_of(rows.begin(), rows.end(), was_seen);
  return is_same ? std::optional(std::move(fit)) : std::nullopt;
}

Dataset draw(const CohortOptions& options, const CohortFolder& folder,
             const std::vector<SheetRow>& rows, const Names& names, const RunOnRows& run,
             Journal& journal) {
  const std::size_t size = options.draw_size;
  auto picked = spread_over_groups(rows, std::max<std::size_t>(2, size / kLeastCellsPerSample));
  std::sort(picked.begin(), picked.end(), [&](Index a, Index b) { return names[a] < names[b]; });
  const auto outcomes = run(picked, {.piece_cells = size / picked.size()});
  std::vector<fs::path> pieces;
  Names drawn;
  for (std::size_t i = 0; i < picked.size(); ++i) {
    const std::string& sample = rows[picked[i]].sample;
    if (outcomes[i].error.empty()) {
      pieces.push_back(folder.piece(names[picked[i]]));
      drawn.push_back(sample);
    } else if (!outcomes[i].is_bad_sample) {
      // A full disk must not decide what the reference is made from.
      fail("{}: {}", sample, outcomes[i].error);
    }
  }
  if (pieces.empty()) {
    fail("no sample could be drawn from; {}: {}", rows[picked[0]].sample, outcomes[0].error);
  }
  Dataset dataset = join_alike(pieces, options.tissue.features.normalize, journal);
  if (options.tissue.features.batch_key == "sample") {
    dataset.annotations.set("sample", dataset.samples);
  }
  journal.record(chosen::kReferenceSamples, drawn);
  journal.record("drawn_cells", dataset.size(),
                 fmt::format("Reference: fitted on {} cells of {} samples", dataset.size(),
                             dataset.samples.levels.size()));
  return dataset;
}

}  // namespace

std::vector<Index> spread_over_groups(const std::vector<SheetRow>& rows, std::size_t most) {
  auto order = first_indices(rows.size());
  if (rows.size() <= most) return order;
  std::vector<Names> keys(rows.size());
  for (std::size_t column = 0; column < rows[0].columns.size(); ++column) {
    std::set<std::string> values;
    for (const SheetRow& row : rows) values.insert(row.columns[column].second);
    for (std::size_t row = 0; 2 * values.size() <= most && row < rows.size(); ++row) {
      keys[row].push_back(rows[row].columns[column].second);
    }
  }
  for (std::size_t row = 0; row < rows.size(); ++row) keys[row].push_back(rows[row].sample);
  std::sort(order.begin(), order.end(), [&](Index a, Index b) { return keys[a] < keys[b]; });
  std::vector<Index> picked(most);
  for (std::size_t i = 0; i < most; ++i) picked[i] = order[(2 * i + 1) * rows.size() / (2 * most)];
  std::sort(picked.begin(), picked.end());
  return picked;
}

void provide_reference(const CohortOptions& options, const CohortFolder& folder,
                       const std::vector<SheetRow>& rows, const Names& names, const RunOnRows& run,
                       Journal& journal) {
  if (!options.reference.empty()) return copy_reference(options, folder);
  if (const auto earlier = find_earlier_fit(options, folder, rows)) {
    journal.note("Reference: kept from the earlier run (`force` fits a new one)");
    return copy_findings(*earlier, journal);
  }
  const Dataset dataset = draw(options, folder, rows, names, run, journal);
  PartitionOptions method;
  if (options.n_domains) method.n_domains = {*options.n_domains};
  const DomainResult fit = partition(dataset, options.tissue, method, journal);
  journal.record(chosen::kReferenceMethod, fit.method);
  const auto stage = journal.stage("write reference");
  StagedFolder staged(folder.reference(), true);
  write_reference(staged.path() / kReferenceFile, reference_of(dataset, fit, options.tissue));
  write_result_tables(staged.path(), fit);
  commit_with_fingerprint(staged, {}, {.settings = settings_of(options)}, fit, journal);
}

}  // namespace parcella
