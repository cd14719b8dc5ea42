#include "parcella/store/result_folder.hpp"

#include "core/text_index.hpp"
#include "io/anndata/anndata_file.hpp"
#include "io/anndata/anndata_writer.hpp"
#include "io/text/csv_text.hpp"
#include "io/text/table_file.hpp"
#include "parcella/analysis/frames.hpp"
#include "parcella/io/csv_writer.hpp"
#include "parcella/methods/edit.hpp"
#include "parcella/store/amendment.hpp"
#include "readers/reader.hpp"
#include "store/carry_inputs.hpp"
#include "store/changed_results.hpp"
#include "store/fingerprint.hpp"
#include "store/run_json.hpp"

namespace parcella {
namespace {

using hdf5::Node;

constexpr const char* kConfidence = "confidence";

void add_result(const Node& root, const RunRequest& request, const Dataset& dataset,
                const DomainResult& result, Journal& journal) {
  anndata::FileEditor editor(root);
  Amendment amendment(editor, Amendment::Target::copy, journal);
  amendment.describe_samples(dataset, request.read.sample_key);
  amendment.describe_coordinates(dataset);
  amendment.store_result(result, kDomainKey);
}

Categorical with_levels(const Column& column, const Names& levels) {
  Dictionary dictionary;
  for (const std::string& level : levels) dictionary.code(level);
  std::vector<Index> codes;
  dictionary.append(to_categorical(column), codes);
  return {std::move(codes), dictionary.release()};
}

void set_result(DomainResult& result, const Table& cells, const ResultContents& contents) {
  result.domains = with_levels(cells.at(kDomainKey), contents.domains);
  std::visit(
      [&]<class T>(const T& numbers) {
        if constexpr (std::is_same_v<T, Names> || std::is_same_v<T, Categorical>) {
          fail("the column '{}' holds text; run the method again", kConfidence);
        } else {
          result.confidence.assign(numbers.begin(), numbers.end());
        }
      },
      cells.at(kConfidence));
  for (const std::string& name : contents.columns) result.columns.set(name, cells.at(name));
}

void load_from_h5ad(const fs::path& file, const ResultContents& contents,
                    const ReadOptions& original, LoadedResult& loaded, Journal& journal) {
  const AnnDataFile notes(file);
  const Names old_names = notes.texts("uns/parcella/domain/renamed/from");
  const Names new_names = notes.texts("uns/parcella/domain/renamed/to");
  const auto translate = [](const std::string& name, const Names& from, const Names& to) {
    const std::size_t at = std::find(from.begin(), from.end(), name) - from.begin();
    return at < std::min(from.size(), to.size()) ? to[at] : name;
  };
  const bool is_own_embedding = original.features != loaded.run.read.features;
  ReadOptions options{.features = is_own_embedding
                                      ? original.features
                                      : translate(original.features, old_names, new_names)};
  if (contains(notes.names("obs"), original.id_column)) options.id_column = original.id_column;
  // The run has settled the samples.
  if (!notes.has("uns/parcella/sample_key")) options.sample_key = "sample";
  if (notes.has("var/feature_types")) options.feature_types = original.feature_types;
  Dataset& dataset = loaded.dataset;
  dataset = read_sources(find_anndata(file, options), options, journal, !options.features.empty())
                .dataset;
  set_result(loaded.result, dataset.annotations, contents);
  Table own;
  for (const auto& [name, column] : dataset.annotations) {
    if (name == kDomainKey || name == kConfidence || contains(contents.columns, name)) continue;
    const bool keeps_new_name = translate("obs/" + name, new_names, old_names) == "obs/sample";
    own.set(keeps_new_name ? name : translate("obs/" + name, new_names, old_names).substr(4),
            column);
  }
  dataset.annotations = std::move(own);
  for (const std::string& name : contents.embeddings) {
    if (auto entry = dataset.embeddings.extract(name))
      loaded.result.embeddings.insert(std::move(entry));
  }
}

/// Columns such as "domain_k5" hold names, though they look like numbers.
void restore_labels(Table& columns) {
  for (const std::string& name : columns.names()) {
    if (!matches(name, "domain_k*") &&
        std::holds_alternative<std::vector<double>>(columns.at(name)))
      continue;
    columns.set(name, to_categorical(columns.at(name)));
  }
}

void load_from_inputs(const fs::path& folder, const ResultContents& contents,
                      const ReadOptions& options, LoadedResult& loaded, Journal& journal) {
  const auto is_missing = [](const fs::path& path) { return !fs::exists(path); };
  const auto& inputs = loaded.run.inputs;
  if (is_missing(folder / kCellsFile)) {
    fail("it has neither {} nor {}; run the method again with `outputs=cells,h5ad`", kResultFile,
         kCellsFile);
  }
  if (inputs.empty() || std::any_of(inputs.begin(), inputs.end(), is_missing)) {
    fail(
        "it has no {}, and the inputs are no longer where {} says; put them back, or run the "
        "method "
        "again with `outputs=cells,h5ad`",
        kResultFile, kRunFile);
  }
  loaded.dataset =
      read_sources(find_sources(inputs, options), options, journal, !options.features.empty())
          .dataset;
  set_result(loaded.result,
             in_order_of(loaded.dataset, read_cells_file(folder),
                         has_other_cells_file(folder, contents), "the inputs"),
             contents);
  restore_labels(loaded.result.columns);
}

/// Of result.h5ad, which is loaded, and cells.csv, takes the one that the user has changed.
void follow_changes(const fs::path& folder, const ResultContents& contents, LoadedResult& loaded) {
  const std::string& written = contents.labels_checksum;
  const std::string in_h5ad = labels_checksum(loaded.result.domains);
  if (!written.empty() && in_h5ad != written &&
      AnnDataFile(folder / kResultFile).texts("uns/parcella/domain/labels_checksum") !=
          Names{written}) {
    fail("its {} is of another run than its {}; put the folder's own back", kResultFile, kRunFile);
  }
  if (!has_other_cells_file(folder, contents)) return;
  Table cells = read_cells_file(folder);
  if (in_h5ad == written) {
    set_result(loaded.result, in_order_of(loaded.dataset, std::move(cells), true, kResultFile),
               contents);
    return restore_labels(loaded.result.columns);
  }
  if (contains({written, in_h5ad}, labels_checksum(to_categorical(cells.at(kDomainKey))))) return;
  fail("its {} and {} have different domains; move the one that does not count out of the folder",
       kCellsFile, kResultFile);
}

}  // namespace

void write_cells_csv(const fs::path& folder, const Dataset& dataset, const DomainResult& result) {
  if (result.domains.size() != dataset.size() || result.confidence.size() != dataset.size()) {
    throw std::logic_error("the result is not of this dataset");
  }
  CsvColumns columns = {{"sample", &dataset.samples}, {"cell_id", &dataset.cell_ids}};
  const Matrix<double> coordinates = input_coordinates(dataset);
  for (std::size_t axis = 0; axis < coordinates.cols(); ++axis) {
    columns.emplace_back(std::string(1, "xyz"[axis]),
                         coordinates.view().slice_cols(axis, axis + 1));
  }
  columns.emplace_back(kDomainKey, &result.domains);
  columns.emplace_back(kConfidence, &result.confidence);
  add_columns(result.columns, columns);
  write_csv(folder / kCellsFile, columns, dataset.size());
}

void write_result_tables(const fs::path& folder, const DomainResult& result) {
  for (const auto& [name, table] : result.tables) write_csv(folder / (name + ".csv"), table);
}

void write_result_h5ad(const fs::path& folder, const RunRequest& request, const Dataset& dataset,
                       const DomainResult& result, Journal& journal) {
  Node root = carry_inputs(folder / kResultFile, request, dataset, journal);
  add_result(root, request, dataset, result, journal);
  root.close();
}

std::map<std::string, Table> read_result_tables(const fs::path& folder) {
  std::map<std::string, Table> tables;
  const ResultContents contents = read_result_contents(folder);
  for (const auto& [name, text_columns] : contents.tables) {
    const fs::path file = folder / fs::path(name + ".csv").filename();
    if (fs::exists(file) && !fs::is_empty(file)) tables[name] = read_csv(file, text_columns);
  }
  return tables;
}

LoadedResult load_result(const fs::path& folder, const LoadOptions& options, Journal& journal) {
  LoadedResult loaded{.run = read_run_json(folder)};
  const ResultContents contents = read_result_contents(folder);
  loaded.result.method = loaded.run.method;
  ReadOptions read = loaded.run.read;
  if (read.features.starts_with("obs/")) read.annotations.push_back(read.features.substr(4));
  read.features = options.features.value_or(read.features);
  read.foreign = options.foreign;
  const auto stage = journal.stage("load");
  Journal unshown;
  naming_file(folder, [&] {
    if (fs::exists(folder / kResultFile)) {
      load_from_h5ad(folder / kResultFile, contents, read, loaded, unshown);
      follow_changes(folder, contents, loaded);
    } else {
      load_from_inputs(folder, contents, read, loaded, unshown);
    }
  });
  loaded.result.tables = read_result_tables(folder);
  DomainResult& result = loaded.result;
  if (!contents.labels_checksum.empty() &&
      labels_checksum(result.domains) != contents.labels_checksum) {
    journal.note("The domains were changed since the run, and are taken as they are now");
    result.domains = to_categorical(result.domains);
    log_edit(result, "outside", "", "", 0);
  }
  return loaded;
}

}  // namespace parcella
