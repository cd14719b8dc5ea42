#include "cohort/task.hpp"

#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/version.hpp"
#include "parcella/methods/draw.hpp"
#include "parcella/store/h5ad_writer.hpp"
#include "parcella/store/reference_file.hpp"
#include "store/fingerprint.hpp"
#include "store/summary_files.hpp"

namespace parcella {
namespace {

namespace fs = std::filesystem;

/// Those cells with nothing but their positions and values.
Dataset bare_cells(const Dataset& dataset, std::span<const Index> cells) {
  Dataset bare = take_cells(dataset, cells);
  bare.annotations = {};
  bare.embeddings.clear();
  return bare;
}

/// Each step is skipped where its folder is current, which is all that resuming takes.
class SampleRun {
 public:
  SampleRun(const Task& task, const ForeignReaders& readers, Outcome& outcome)
      : task_(task),
        outcome_(outcome),
        source_(task.row),
        options_(options_from<CohortOptions>(task.settings)),
        request_{.arguments = task.arguments, .settings = task.settings},
        folder_{options_.output.folder} {
    ReadOptions& read = options_.read;
    if (!batch_key().empty()) read.annotations.push_back(batch_key());
    read.foreign = readers;
    request_.read = read;
    if (task.input.is_split) {
      source_.path = folder_.part(task.name);
      read.table.clear();
    }
    std::erase(options_.output.files, "reference");  // The cohort has one for all.
  }

  void run() {
    if (!fs::is_directory(folder_.result())) {
      fail("the worker does not see {}; use a file system that all machines share",
           folder_.root.string());
    }
    outcome_.is_bad_sample = true;
    if (!task_.input.error.empty()) fail("{}", task_.input.error);
    dataset_ = read_sample(source_, options_.read, journal_);
    outcome_.cells = dataset_.size();
    if (task_.piece_cells > 0) return draw();
    outcome_.is_bad_sample = false;
    label();
    outcome_.warnings = journal_.warnings();
  }

 private:
  const std::string& batch_key() const { return options_.tissue.features.batch_key; }

  void draw() {
    const auto cells = draw_pieces(dataset_, affordable_cells(dataset_, task_.piece_cells));
    Dataset piece = bare_cells(dataset_, cells);
    if (!batch_key().empty() && batch_key() != "sample") {
      piece.annotations.set(batch_key(),
                            take(to_categorical(dataset_.annotations.at(batch_key())), cells));
    }
    // What the fit would refuse is found here, where it costs only this sample its place.
    TissueOptions alone = options_.tissue;
    alone.features.batch_key.clear();
    prepare_tissue(piece, alone, journal_);
    outcome_.is_bad_sample = false;
    StagedFile file(folder_.piece(task_.name), true);
    write_h5ad(file.path(), piece);
    file.commit();
  }

  void label() {
    outcome_.labels = Fingerprint()
                          .add(version())
                          .add(preparation_settings(options_))
                          .add(changed_settings(options_.extension))
                          .add(task_.reference)
                          .add(dataset_)
                          .text();
    if (!task_.labels.empty() && task_.labels != outcome_.labels) {
      fail("its input changed during the run; run the command again");
    }
    options_.extension.reference = std::make_shared<Reference>(read_reference(folder_.reference()));
    const Reference& reference = *options_.extension.reference;
    Extension extension = find_labels();
    outcome_.discoveries = extension.discoveries.size();
    if (task_.novel_names.size() != outcome_.discoveries) return;
    DomainResult result = name_extension(std::move(extension), reference, task_.novel_names);
    result.settings =
        shaping_settings(options_.read, options_.tissue, options_of(options_.extension));
    Fingerprint named;
    named.add(outcome_.labels).add(task_.novel_names);
    write_summary(result, reference.model.kind,
                  Fingerprint(named).add(std::to_string(task_.preview_cells)).text());
    named.add(options_.output.files).add(task_.row.path.string()).add_input(source_.path);
    write_result(result, named.text());
    outcome_.result = named.text();
  }

  Extension find_labels() {
    const auto stage = journal_.stage("extension");
    const fs::path target = folder_.labels(task_.name);
    // A sample's second task, which only names its discoveries, always takes those of the first.
    if ((!options_.output.force || !task_.labels.empty()) && is_current(target, outcome_.labels)) {
      copy_findings(read_run_json(target), journal_);
      return read_extension(folder_.extension(task_.name));
    }
    Journal own;
    Extension extension = extend_samples(dataset_, options_.tissue, options_.extension, own);
    copy_findings({.choices = own.choices(), .warnings = own.warnings()}, journal_);
    StagedFolder staged(target, true);
    write_extension(staged.path() / folder_.extension(task_.name).filename(), extension);
    commit_with_fingerprint(staged, outcome_.labels, {}, {}, own);
    return extension;
  }

  void write_summary(const DomainResult& result, ValueKind kind, const std::string& fingerprint) {
    const fs::path target = folder_.summary(task_.name);
    if (options_.output.force || !is_current(target, fingerprint)) {
      const auto stage = journal_.stage("summaries");
      Journal unshown;
      Journal own;
      const SpatialGraph spatial =
          spatial_graph(dataset_.coordinates, dataset_.samples, dataset_.um_per_unit,
                        options_.tissue.spatial, unshown);
      const Shapes shapes = measure_shapes(dataset_, result.domains, spatial, {});
      StagedFolder staged(target, true);
      write_summaries(staged.path(), summarize(dataset_, result.domains, shapes, kind, own));
      if (task_.preview_cells > 0) {
        write_h5ad(staged.path() / folder_.preview(task_.name).filename(), preview(result, kind));
      }
      commit_with_fingerprint(staged, fingerprint, {}, {}, own);
    }
    copy_findings(read_run_json(target), journal_);
  }

  Dataset preview(const DomainResult& result, ValueKind kind) const {
    const auto cells =
        Random(kDefaultSeed)
            .sample(dataset_.size(), affordable_cells(dataset_, task_.preview_cells));
    const auto confidence = take(result.confidence, cells);
    Dataset drawn = bare_cells(dataset_, cells);
    drawn.kind = kind;
    drawn.annotations.set("domain", take(result.domains, cells));
    drawn.annotations.set("confidence", std::vector<double>(confidence.begin(), confidence.end()));
    return drawn;
  }

  void write_result(const DomainResult& result, const std::string& fingerprint) {
    const fs::path target = folder_.result(task_.name);
    if (!options_.output.force && is_current(target, fingerprint)) return;
    StagedFolder staged(target, true, {task_.row.path});
    const std::string sheet = task_.name + ".sheet.csv";
    write_sample_sheet(staged.path() / sheet, {source_});
    const RunRequest now{
        request_.arguments, {staged.path() / sheet}, options_.read, request_.settings};
    write_outputs(staged.path(), options_.output, now, dataset_, result, journal_);
    // The sample's own row is the result's input, so that other commands read it as it was read.
    write_sample_sheet(staged.path() / sheet, {task_.row});
    request_.inputs = {target / sheet};
    commit_with_fingerprint(staged, fingerprint, request_, result, journal_);
    outcome_.was_written = true;
  }

  const Task& task_;
  Outcome& outcome_;
  SheetRow source_;  ///< The row, with the file to read.
  CohortOptions options_;
  RunRequest request_;
  CohortFolder folder_;
  Journal journal_;
  Dataset dataset_;
};

}  // namespace

Outcome run_task(const Task& task, const ForeignReaders& readers) {
  Outcome outcome;
  try {
    SampleRun(task, readers, outcome).run();
  } catch (const Interrupted&) {
    throw;
  } catch (const std::bad_alloc&) {
    outcome.error = "out of memory; use fewer workers, or larger machines";
  } catch (const std::exception& error) {
    outcome.error = error.what();
  }
  return outcome;
}

}  // namespace parcella
