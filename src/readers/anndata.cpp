#include "readers/anndata.hpp"

#include <cmath>

#include <ranges>

#include "core/text_index.hpp"
#include "io/anndata/anndata_file.hpp"
#include "parcella/analysis/frames.hpp"
#include "parcella/core/choice.hpp"
#include "parcella/core/feature_names.hpp"
#include "parcella/readers/coordinate_names.hpp"
#include "readers/samples.hpp"

namespace parcella {
namespace {

const std::string kNotes = "uns/parcella/";
const std::string kSpatialData = "uns/spatialdata_attrs/";

/// Rows that Space Ranger marks as bare glass. A column that marks every row says nothing.
std::vector<Index> rows_off_tissue(const AnnData& anndata) {
  if (!contains(anndata.names("obs"), "in_tissue")) return {};
  const Categorical flags = to_categorical(anndata.column("obs", "in_tissue").value_or(Names()));
  const auto rows = rows_by_level(flags);
  for (std::size_t level = 0; level < rows.size() && rows.size() > 1; ++level) {
    if (matches_any(flags.levels[level], {"0", "0.0", "false"})) return rows[level];
  }
  return {};
}

class AnnDataReader {
 public:
  AnnDataReader(const AnnData& anndata, Input& input)
      : anndata_(anndata),
        input_(input),
        options_(input.options),
        columns_(anndata.names("obs")),
        obsm_(anndata.names("obsm")) {}

  /// All but the matrix.
  Dataset& read_cells() {
    const std::string spatial_key = read_coordinates();
    const std::string id_key = read_ids();
    if (const auto unit = anndata_.number(kNotes + "um_per_unit"))
      input_.set_unit(*unit == 1 ? "um" : "unit", unit);
    read_sample_units();
    if (const std::string key = noted_column(kNotes + "sample_key"); options_.sample_key.empty())
      options_.sample_key = key;
    read_annotations(id_key);
    if (const std::string key = noted_column(kSpatialData + "region_key");
        !key.empty() && !contains(columns_, "sample")) {
      dataset_.samples = to_categorical(column("obs", key));
    }
    read_embeddings(spatial_key);
    dataset_.values = Values::dense(Matrix<float>(dataset_.size(), 0));
    return dataset_;
  }

  Dataset read() && {
    read_cells();
    if (!options_.verbatim && input_.needs_features) input_.off_tissue = rows_off_tissue(anndata_);
    if (!options_.features.starts_with("obs/")) read_values();
    return std::move(dataset_);
  }

 private:
  std::string member(const std::string& slot, const std::string& name) const {
    const Names names = anndata_.names(slot);
    if (!contains(names, name))
      fail("there is no '{}/{}'; {} holds: {}", slot, name, slot, list_names(names, 20));
    return slot + "/" + name;
  }

  std::string noted_column(const std::string& path) const {
    const std::string name = anndata_.text(path);
    return contains(columns_, name) ? name : std::string();
  }

  Column column(const std::string& frame, const std::string& name) const {
    const Names names = anndata_.names(frame);
    auto found = contains(names, name) ? anndata_.column(frame, name) : std::nullopt;
    if (!found) {
      fail("there is no column '{}' in {}; the columns are: {}", name, frame,
           list_names(names, 20));
    }
    return std::move(*found);
  }

  /// Nothing if one of the columns is not of numbers.
  std::optional<Matrix<double>> numbers(const std::string& frame, const Names& names) const {
    std::optional<Matrix<double>> matrix;
    for (std::size_t j = 0; j < names.size(); ++j) {
      const auto values = to_numbers(column(frame, names[j]));
      if (!values) return std::nullopt;
      if (!matrix) matrix.emplace(values->size(), names.size());
      if (values->size() != matrix->rows())
        fail("the columns of {} differ in length; export it again", frame);
      for (std::size_t i = 0; i < values->size(); ++i) (*matrix)(i, j) = (*values)[i];
    }
    return matrix;
  }

  static Names coordinate_columns(const Names& columns) {
    Names found;
    for (const std::size_t j : find_coordinate_columns(columns)) found.push_back(columns[j]);
    return found;
  }

  Names default_coordinates() const {
    if (const std::string key = anndata_.text(kNotes + "spatial_key"); contains(obsm_, key))
      return {key};
    // In CosMx data, squidpy and spatialdata-io keep the position within the field as "spatial".
    for (const std::string key : {"spatial_fov", "global", "spatial", "X_spatial"}) {
      if (contains(obsm_, key) && (key != "global" || contains(columns_, "fov"))) return {key};
    }
    Names found = coordinate_columns(columns_);
    if (found.size() == 3 && !numbers("obs", {found[2]})) found.pop_back();
    if (!found.empty()) return found;
    fail(
        "it has no coordinates: there is no obsm['spatial'] (obsm holds: {}) and no x and y in "
        "obs; add them, or name them with `coordinates`",
        list_names(obsm_));
  }

  /// Returns the entry of obsm that they came from, if any.
  std::string read_coordinates() {
    const Names names = options_.coordinates.empty() ? default_coordinates() : options_.coordinates;
    std::string key;
    std::optional<Matrix<double>> found;
    if (names.size() == 1) {
      key = names[0].substr(names[0].starts_with("obsm/") ? 5 : 0);
      const std::string path = member("obsm", key);
      const Names columns = anndata_.names(path);
      const Names axes = coordinate_columns(columns);
      found =
          columns.empty() ? anndata_.positions(path) : numbers(path, axes.empty() ? columns : axes);
    } else {
      found = numbers("obs", names);
    }
    const std::string origin =
        key.empty() ? "the columns " + list_names(names) : fmt::format("obsm['{}']", key);
    if (!found) {
      fail(
          "the coordinates in {} are not 2 or 3 columns of numbers; name others with `coordinates`",
          origin);
    }
    dataset_.coordinates = std::move(*found);
    if (key != "spatial") input_.notes.push_back("coordinates from " + origin);
    return key;
  }

  /// Returns the column that only stood in for the index, if any.
  std::string read_ids() {
    // Ids that were distinct within the samples of that time need not be within others.
    const bool has_other_samples = !options_.sample_key.empty() && options_.sample_key != "sample";
    const std::string noted = has_other_samples ? "" : noted_column(kNotes + "id_key");
    const std::string key = options_.id_column.empty() ? noted : options_.id_column;
    Names& ids = dataset_.cell_ids;
    ids = key.empty() ? anndata_.index("obs") : to_texts(column("obs", key));
    const std::string instances = noted_column(kSpatialData + "instance_key");
    const auto is_numbered = [&](Index row) { return ids[row] == std::to_string(row); };
    if (key.empty() && !instances.empty() &&
        std::ranges::all_of(first_indices(ids.size()), is_numbered)) {
      Names own = to_texts(column("obs", instances));
      if (TextIndex(own).repeated() == nullptr) ids = std::move(own);
    }
    check_rows(dataset_.size(), "the coordinates");
    return options_.id_column.empty() ? noted : "";
  }

  void check_rows(std::size_t rows, std::string_view part) const {
    if (rows == dataset_.cell_ids.size()) return;
    fail("{}: {} rows for {} cells; export the file again", part, rows, dataset_.cell_ids.size());
  }

  void read_annotations(const std::string& id_key) {
    Names unread;
    for (const std::string& name : columns_) {
      if (name == id_key || !input_.offer(name)) continue;
      auto found = anndata_.column("obs", name);
      if (found) check_rows(size_of(*found), name);
      if (found && (input_.keeps(name) || could_name_samples(*found)))
        dataset_.annotations.set(name, std::move(*found));
      if (!found && input_.keeps(name)) unread.push_back(name);
    }
    input_.omit("columns", unread, "neither numbers, text nor categories");
  }

  /// An array, a sparse matrix or a data frame.
  std::optional<Values> embedding(const std::string& name) const {
    const std::string path = member("obsm", name);
    const Names columns = anndata_.names(path);
    if (columns.empty()) return anndata_.values(path, dataset_.size());
    const auto matrix = numbers(path, columns);
    if (!matrix) return std::nullopt;
    check_rows(matrix->rows(), name);
    return Values::dense(Matrix<float>(matrix->view()));
  }

  /// They apply once the samples are known.
  void read_sample_units() {
    const std::string frame = kNotes + "sample_units";
    if (!anndata_.has(frame) || options_.um_per_unit) return;
    const Names samples = to_texts(column(frame, "sample"));
    const Column units = column(frame, "um_per_unit");
    const auto* numbers = std::get_if<std::vector<double>>(&units);
    if (numbers == nullptr) return;
    for (const auto& [sample, unit] : std::views::zip(samples, *numbers))
      dataset_.sample_units[sample] = unit;
  }

  void read_embeddings(const std::string& spatial_key) {
    for (const std::string& name : options_.embeddings) member("obsm", name);
    for (const std::string& name : obsm_) {
      const bool is_named = contains(options_.embeddings, name);
      if (!is_named && name != kPixelPositions && (!options_.everything || name == spatial_key))
        continue;
      if (const auto found = embedding(name); found && !found->is_sparse()) {
        dataset_.embeddings[name] = {found->rows, found->cols,
                                     std::vector(found->data.begin(), found->data.end())};
      } else if (is_named) {
        fail("obsm['{}'] is not a dense matrix of numbers; choose another", name);
      }
    }
  }

  void set_values(const std::string& path, std::optional<Values> values) {
    if (!values) fail("'{}' is not a matrix of numbers; choose another with `features`", path);
    dataset_.values = std::move(*values);
    input_.borrows_values = anndata_.lends_values();
  }

  void read_values() {
    const std::string& features = options_.features;
    input_.has_chosen_features = true;
    if (features.starts_with("obsm/")) {
      const std::string name = features.substr(5);
      set_values(features, embedding(name));
      for (std::size_t j = 1; j <= dataset_.values.cols; ++j)
        dataset_.feature_names.push_back(fmt::format("{}_{}", name, j));
      dataset_.kind = ValueKind::embedding;
    } else if (features.starts_with("layers/")) {
      read_matrix(member("layers", features.substr(7)), "var");
    } else if (features == "raw") {
      read_matrix("raw/X", "raw/var");
    } else if (anndata_.has("X")) {
      read_matrix("X", "var");
    }
    if (dataset_.values.cols == 0 && input_.needs_features) fail_without_matrix();
  }

  void read_matrix(const std::string& path, const std::string& var) {
    if (!anndata_.has(path)) fail("it has no '{}'; choose other `features`", path);
    dataset_.feature_names = anndata_.index(var);
    set_values(path, anndata_.values(path, dataset_.size(), dataset_.feature_names.size()));
    dataset_.passive_features = anndata_.texts(kNotes + "passive_features");
    if (anndata_.has(kNotes + "values") && has_noted_total(anndata_, total_of(dataset_.values))) {
      dataset_.kind = parse_choice<ValueKind>(anndata_.text(kNotes + "values/kind"),
                                              "uns['parcella']['values']");
    }
    if (const auto base = anndata_.number("uns/log1p/base"); base && *base > 1)
      dataset_.log_base = base;
    read_aliases(var);
    if (!options_.verbatim) keep_markers(var);
  }

  /// The features' text in the first column of `var` that `is_wanted`.
  template <class Wanted>
  Names find_in_var(const std::string& var, Patterns keys, const Wanted& is_wanted) const {
    const Names columns = anndata_.names(var);
    for (const char* key : keys) {
      for (const std::string& name : columns) {
        auto found = matches_any(fold(name), {key}) ? anndata_.column(var, name) : std::nullopt;
        if (!found || std::holds_alternative<std::vector<double>>(*found)) continue;
        Names texts = to_texts(std::move(*found));
        if (texts.size() == dataset_.feature_names.size() && is_wanted(texts)) return texts;
      }
    }
    return {};
  }

  /// Ids are known by their form, and symbols by their column's name.
  void read_aliases(const std::string& var) {
    const Names& names = dataset_.feature_names;
    Names& aliases = dataset_.feature_aliases;
    if (!are_ensembl_ids(names)) aliases = find_in_var(var, {"*"}, are_ensembl_ids);
    if (!aliases.empty()) return;
    aliases = find_in_var(
        var,
        {"*symbol*", "featurename*", "*genename*", "gene", "genes", "name", "geneid", "geneids"},
        [&](const Names& texts) { return texts != names && !are_ensembl_ids(texts); });
  }

  /// As from the instrument's folder: one type of feature, and no controls.
  void keep_markers(const std::string& var) {
    const auto keep = [&](const std::vector<bool>& is_kept, const std::string& reason) {
      if (std::ranges::count(is_kept, true) == 0 || std::ranges::count(is_kept, false) == 0) return;
      input_.filter_features(dataset_, [&](std::size_t j) { return is_kept[j]; }, reason);
    };
    const bool is_asked = !options_.feature_types.empty();
    const Names types =
        find_in_var(var, {"featuretypes", "featuretype", "type"}, [&](const Names& texts) {
          return is_asked || std::ranges::any_of(texts, [](const std::string& type) {
                   return matches_any(
                       type, {"Gene Expression", "Protein Expression", "Antibody Capture"});
                 });
        });
    if (is_asked && types.empty())
      input_.warnings.emplace_back("`feature_types` has no effect, as var has no types");
    std::vector<bool> is_kept;
    if (!types.empty()) {
      Names others = to_categorical(types).levels;
      const Names wanted = wanted_feature_types(others, options_.feature_types);
      std::erase_if(others, [&](const std::string& type) { return contains(wanted, type); });
      for (const std::string& type : types) is_kept.push_back(contains(wanted, type));
      keep(is_kept, fmt::format("of the types {} (see `feature_types`)", list_names(others)));
    }
    is_kept.clear();
    for (const std::string& name : dataset_.feature_names) is_kept.push_back(!is_control(name));
    if (!is_asked) keep(is_kept, "controls");
  }

  [[noreturn]] void fail_without_matrix() const {
    Names options;
    for (const std::string& name : anndata_.names("layers")) options.push_back("layers/" + name);
    for (const std::string& name : obsm_) {
      if (name != "spatial") options.push_back("obsm/" + name);
    }
    for (const std::string& name : columns_) {
      const auto found = name == "sample" ? std::nullopt : anndata_.column("obs", name);
      if (found && std::holds_alternative<Categorical>(*found)) options.push_back("obs/" + name);
    }
    fail("it has no matrix X; choose the features with `features`, from: {}",
         list_names(options, 12));
  }

  const AnnData& anndata_;
  Input& input_;
  ReadOptions& options_;
  Names columns_;
  Names obsm_;
  Dataset dataset_;
};

}  // namespace

Dataset read_anndata(const AnnData& anndata, Input& input) {
  Dataset dataset = AnnDataReader(anndata, input).read();
  mark_non_markers(dataset);
  return dataset;
}

Categorical read_anndata_samples(const AnnData& anndata, const ReadOptions& options) {
  Input input{{.format = "h5ad"}, options};
  input.options.everything = false;
  input.options.embeddings.clear();
  AnnDataReader reader(anndata, input);
  Dataset& cells = reader.read_cells();
  settle_samples(cells, "sample", input);
  return std::move(cells.samples);
}

bool is_read_verbatim(const AnnData& anndata, const Dataset& read) {
  return rows_off_tissue(anndata).empty() &&
         (!anndata.has("X") || anndata.index("var").size() == read.values.cols);
}

bool has_noted_total(const AnnData& anndata, double total) {
  const auto noted = anndata.number(kNotes + "values/total");
  return noted && std::abs(total - *noted) <= 1e-6 * std::abs(*noted);
}

Sources find_anndata(const fs::path& path, const ReadOptions& /*options*/) {
  const bool is_h5ad =
      hdf5::is_hdf5(path) || matches_any(path.filename().string(), {"*.h5ad", "*.h5"});
  if (!is_zarr(path) && !is_h5ad) return {};
  const auto read = [path](Input& input) {
    return read_anndata(*open_anndata(path, input.options.table, input.options.foreign), input);
  };
  const auto extent = [path](const ReadOptions& options) {
    const std::string& features = options.features;
    if (is_zarr(path) || features.starts_with("obs/")) return Extent();
    return AnnDataFile(path).extent(features.empty()    ? "X"
                                    : features == "raw" ? "raw/X"
                                                        : features);
  };
  return {{is_zarr(path) ? "zarr" : "h5ad", path, stem_of(path), read, extent}};
}

}  // namespace parcella
