#include "cli/cohort_settings.hpp"

#include "cli/read_options.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/version.hpp"
#include "parcella/store/reference_file.hpp"
#include "readers/reader.hpp"
#include "store/cohort_folder.hpp"
#include "store/fingerprint.hpp"

namespace parcella::cli {
namespace {

constexpr int kMostWorkers = 1024;
constexpr int kLeastDraw = 1000;

}  // namespace

Command cohort_options(CohortSettings& settings) {
  settings.outputs = {"cells", "h5ad", "report"};
  Command command{kCohortMethod, "Label many samples alike, a few at a time, and resume"};
  command.add({
      {"sheet", &settings.sheet, "A table with the columns sample and path", Need::required},
      {"-o,--output", &settings.output, "The folder to write, or to resume", Need::required},
      {"--reference", &settings.reference,
       "A reference file or result folder. By default one is fitted on a draw of the samples"},
      {"-k,--n-domains", &settings.n_domains,
       "The domains of that reference, to which novel ones are added. By default from the data"},
      {"--draw-size", &settings.draw_size, "The most cells to fit that reference on"},
      {"--outputs", &settings.outputs, "Which files each sample gets, of cells,h5ad,report"},
      {"--workers", &settings.workers, "Dask workers to start on this machine; 0 to use no Dask"},
      {"--scheduler", &settings.scheduler, "The address of a Dask scheduler to use instead"},
      {"--patience", &settings.patience, "Seconds to wait for a new worker once all have died"},
      {"--force", &settings.force, "Draw a new reference, and do every sample again"},
  });
  command.add(read_options(settings.read), "Reading");
  command.add(tissue_options(settings.tissue), "Features and neighbours");
  command.add(extension_options(settings.extension), "Extension");
  return command;
}

void check_settings(const CohortSettings& settings, const Host& host) {
  if (fs::is_directory(settings.sheet) || !find_anndata(settings.sheet, {}).empty()) {
    fail(
        "{} is data, not a sheet; give a table with the columns sample and path and a row per "
        "sample, or run `parcella partition` on it",
        settings.sheet);
  }
  for (const std::string& output : settings.outputs) {
    find_choice(MethodSettings().outputs, output, "--outputs");
  }
  if (settings.workers.value_or(0) < 0 || settings.workers > kMostWorkers) {
    fail("--workers is {}; give 0 to {}", settings.workers.value_or(0), kMostWorkers);
  }
  if (settings.workers && !settings.scheduler.empty()) {
    fail("a scheduler brings its own workers; leave out --workers or --scheduler");
  }
  if (!host.start_workers && (settings.workers > 0 || !settings.scheduler.empty())) {
    fail(
        "workers need Dask, which comes with Parcella's Python package; install that with "
        "`pip install .`, or leave out --workers and --scheduler");
  }
  if (!(settings.patience >= 0)) fail("--patience is {}; give 0 or more", settings.patience);
  if (settings.draw_size < kLeastDraw) {
    fail("--draw-size is {}; give {} or more", settings.draw_size, kLeastDraw);
  }
  if (settings.reference.empty()) return;
  if (settings.n_domains) fail("a reference has its own domains; leave out -k or --reference");
  read_reference(settings.reference);
  const fs::path given = fs::canonical(settings.reference);
  const fs::path folder = fs::is_directory(given) ? given : given.parent_path();
  if (fs::exists(settings.output) && fs::equivalent(folder, settings.output)) {
    fail("the run would replace its own --reference; copy that elsewhere, or choose another -o");
  }
}

std::string preparation_fingerprint(CohortSettings settings) {
  return Fingerprint()
      .add(version())
      .add(settings_of(read_options(settings.read)))
      .add(settings_of(tissue_options(settings.tissue)))
      .text();
}

}  // namespace parcella::cli
