#include "cli/cohort_reference.hpp"

#include <set>

#include "cohort/join.hpp"
#include "parcella/core/error.hpp"
#include "parcella/methods/partition.hpp"
#include "parcella/store/reference_file.hpp"
#include "store/fingerprint.hpp"

namespace parcella::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLeastCellsPerSample = 4000;
constexpr const char* kDrawnRows = "drawn_samples";

void copy_reference(const CohortSettings& settings, const CohortFolder& folder) {
  const fs::path given = settings.reference;
  const std::string fingerprint =
      Fingerprint().add_reference(fs::is_directory(given) ? given / kReferenceFile : given).text();
  if (is_current(folder.reference(), fingerprint)) return;
  StagedFolder staged(folder.reference(), true);
  write_reference(staged.path() / kReferenceFile, read_reference(given));
  seal(staged, fingerprint, {}, {}, {});
}

/// A reference none of whose samples is in the sheet is another cohort's.
bool shares_a_sample(const RunRecord& earlier, const std::vector<SheetRow>& rows) {
  for (const auto& [key, value] : earlier.choices) {
    for (std::size_t row = 0; key == kDrawnRows && row < rows.size(); ++row) {
      if (contains(std::get<Names>(value), rows[row].sample)) return true;
    }
  }
  return false;
}

Dataset draw(const CohortSettings& settings, const CohortFolder& folder,
             const std::vector<SheetRow>& rows, const Names& names, const RunOnRows& run,
             Journal& journal) {
  const std::size_t size = settings.draw_size;
  auto chosen = spread_over_groups(rows, std::max<std::size_t>(2, size / kLeastCellsPerSample));
  std::sort(chosen.begin(), chosen.end(), [&](Index a, Index b) { return names[a] < names[b]; });
  const auto outcomes = run(chosen, {.piece_cells = size / chosen.size()});
  std::vector<fs::path> pieces;
  Names drawn;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const std::string& sample = rows[chosen[i]].sample;
    if (outcomes[i].error.empty()) {
      pieces.push_back(folder.piece(names[chosen[i]]));
      drawn.push_back(sample);
    } else if (!outcomes[i].is_bad_sample) {
      // A full disk must not decide what the reference is made from.
      fail("{}: {}", sample, outcomes[i].error);
    }
  }
  if (pieces.empty()) {
    fail("no sample could be drawn from; {}: {}", rows[chosen[0]].sample, outcomes[0].error);
  }
  Dataset dataset = join_alike(pieces, settings.tissue.features.normalize, journal);
  if (settings.tissue.features.batch_key == "sample") {
    dataset.annotations.set("sample", dataset.samples);
  }
  journal.record(kDrawnRows, drawn);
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
  std::vector<Index> chosen(most);
  for (std::size_t i = 0; i < most; ++i) chosen[i] = order[(2 * i + 1) * rows.size() / (2 * most)];
  std::sort(chosen.begin(), chosen.end());
  return chosen;
}

void provide_reference(const CohortSettings& settings, const CohortFolder& folder,
                       const std::vector<SheetRow>& rows, const Names& names, const RunOnRows& run,
                       Journal& journal) {
  if (!settings.reference.empty()) return copy_reference(settings, folder);
  const std::string fingerprint =
      Fingerprint()
          .add(preparation_fingerprint(settings))
          .add(fmt::format("{} {}", settings.n_domains.value_or(0), settings.draw_size))
          .text();
  if (!settings.force && is_current(folder.reference(), fingerprint)) {
    if (const RunRecord earlier = read_run_json(folder.reference());
        shares_a_sample(earlier, rows)) {
      journal.note("Reference: kept from the earlier run (--force draws a new one)");
      return retell(earlier, journal);
    }
  }
  const Dataset dataset = draw(settings, folder, rows, names, run, journal);
  PartitionOptions options;
  if (settings.n_domains) options.n_domains = {*settings.n_domains};
  const DomainResult fit = partition(dataset, settings.tissue, options, journal);
  journal.record("method", fit.method);
  const auto stage = journal.stage("write reference");
  StagedFolder staged(folder.reference(), true);
  write_reference(staged.path() / kReferenceFile, reference_of(dataset, fit, settings.tissue));
  write_result_tables(staged.path(), fit);
  seal(staged, fingerprint, {}, fit, journal);
}

}  // namespace parcella::cli
