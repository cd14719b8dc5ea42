#include "cohort/options.hpp"

#include "io/files.hpp"
#include "parcella/store/reference_file.hpp"
#include "readers/reader.hpp"

namespace parcella {

OptionTable options_of(CohortOptions& options) {
  return OptionTable{
             {"sheet",
              &options.sheet,
              "A table with the columns sample and path",
              {.is_path = true, .is_required = true, .is_positional = true}},
             {"output",
              &options.output.folder,
              "The folder to write, or to resume",
              {.letter = 'o', .is_path = true, .is_required = true}},
             {"reference",
              &options.reference,
              "A reference file or result folder. By default one is fitted on pieces of the "
              "samples",
              {.is_path = true}},
             {"n_domains",
              &options.n_domains,
              "The domains of that fit, to which novel ones are added. By default from the data",
              {.range = {1}, .letter = 'k'}},
             {"draw_size", &options.draw_size, "The most cells to fit that reference on", {{1000}}},
             {"outputs",
              &options.output.files,
              "Which files each sample gets",
              {.among = OutputOptions().files}},
             {"workers",
              &options.workers,
              "Dask workers to start on this machine; 0 to use no Dask",
              {{0, 1024}, "n_workers"}},
             {"scheduler", &options.scheduler, "The address of a Dask scheduler to use instead"},
             {"patience",
              &options.patience,
              "Seconds to wait for a new worker once all have died",
              {{0}}},
             {"force", &options.output.force, "Fit a new reference, and do every sample again"}} +
         options_of(options.read) + options_of(options.tissue) + options_of(options.extension);
}

void check_options(const CohortOptions& options, bool can_start_workers) {
  check_ranges(options);
  if (fs::is_directory(options.sheet) || !find_anndata(options.sheet, {}).empty()) {
    fail(
        "{} is data, not a sheet; give a table with the columns sample and path and a row per "
        "sample, or run `parcella partition` on it",
        options.sheet);
  }
  if (options.workers && !options.scheduler.empty()) {
    fail("a scheduler brings its own workers; leave out `workers` or `scheduler`");
  }
  if (!can_start_workers && (options.workers > 0 || !options.scheduler.empty())) {
    fail(
        "workers need Dask, which comes with Parcella's Python package; install that with "
        "`pip install .`, or leave out `workers` and `scheduler`");
  }
  if (options.reference.empty()) return;
  if (options.n_domains) {
    fail("a reference has its own domains; leave out `n_domains` or `reference`");
  }
  read_reference(options.reference);
  const fs::path given = fs::canonical(options.reference);
  const fs::path folder = fs::is_directory(given) ? given : given.parent_path();
  if (fs::exists(options.output.folder) && fs::equivalent(folder, options.output.folder)) {
    fail(
        "the run would replace its own `reference`; copy that elsewhere, or choose another "
        "`output`");
  }
}

Record preparation_settings(const CohortOptions& options) {
  Record settings = changed_settings(options.read);
  settings.update(changed_settings(options.tissue));
  return settings;
}

}  // namespace parcella
