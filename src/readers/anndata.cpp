#include <cmath>

#include "io/anndata/anndata_file.hpp"
#include "io/buffer.hpp"
#include "parcella/core/choice.hpp"
#include "parcella/core/error.hpp"
#include "readers/reader.hpp"

namespace parcella {
namespace {

using hdf5::Node;

class AnnDataReader {
 public:
  AnnDataReader(const fs::path& path, Input& input)
      : file_(path, input.options),
        input_(input),
        obs_(file_.root().at("obs")),
        columns_(AnnDataFile::column_names(obs_)),
        obsm_(file_.members("obsm")) {}

  Dataset read() && {
    const std::string spatial_key = read_coordinates();
    const std::string id_key =
        input_.options.id_column.empty() ? file_.note_text("id_key") : input_.options.id_column;
    read_ids(id_key);
    if (const auto unit = file_.note_number("um_per_unit"))
      input_.set_unit(*unit == 1 ? "um" : "unit", unit);
    if (const std::string key = file_.note_text("sample_key");
        input_.options.sample_key.empty() && contains(columns_, key)) {
      input_.options.sample_key = key;
    }
    read_annotations(id_key);
    read_embeddings(spatial_key);
    read_values();
    return std::move(dataset_);
  }

 private:
  Node member(const std::string& slot, const std::string& name) const {
    const Names names = file_.members(slot);
    if (!contains(names, name)) {
      fail("there is no '{}/{}'; {} holds: {}", slot, name, slot, list_names(names, 20));
    }
    return file_.root().at(slot).at(name);
  }

  Node obs_column(const std::string& name) const {
    if (!contains(columns_, name)) {
      fail("there is no column '{}' in obs; the columns are: {}", name, list_names(columns_, 20));
    }
    return obs_.at(name);
  }

  bool varies(const std::string& column) const {
    if (obs_.at(column).holds() != hdf5::Holds::reals &&
        obs_.at(column).holds() != hdf5::Holds::integers)
      return false;
    const auto numbers = obs_.at(column).read<double>();
    return std::adjacent_find(numbers.begin(), numbers.end(), std::not_equal_to()) != numbers.end();
  }

  Names default_coordinates() const {
    if (const std::string key = file_.note_text("spatial_key"); contains(obsm_, key)) return {key};
    // In CosMx data, squidpy and spatialdata-io keep the position within the field as "spatial".
    for (const char* key : {"spatial_fov", "global", "spatial", "X_spatial"}) {
      if (contains(obsm_, key) && (std::string_view(key) != "global" || contains(columns_, "fov")))
        return {key};
    }
    for (const auto& [x, y] :
         {std::pair("xcentroid", "ycentroid"), {"centerx", "centery"}, {"x", "y"}}) {
      Names found(2);
      for (const std::string& column : columns_) {
        if (fold(column) == x || fold(column) == y) found[fold(column) == x ? 0 : 1] = column;
      }
      if (contains(found, "")) continue;
      for (const std::string& column : columns_) {
        if (found.size() == 2 && fold(column) == fmt::format("z{}", x + 1) && varies(column))
          found.push_back(column);
      }
      return found;
    }
    fail(
        "it has no coordinates: there is no obsm['spatial'] (obsm holds: {}) and no x and y in "
        "obs; "
        "add them, or name them with `coordinates`",
        list_names(obsm_));
  }

  /// Returns the entry of obsm that they came from, if any.
  std::string read_coordinates() {
    const Names names =
        input_.options.coordinates.empty() ? default_coordinates() : input_.options.coordinates;
    if (names.size() == 1) {
      std::string key = names[0].substr(names[0].starts_with("obsm/") ? 5 : 0);
      auto matrix = file_.dense<double>(member("obsm", key));
      if (!matrix)
        fail("obsm['{}'] is not a matrix of numbers; name other coordinates with `coordinates`",
             key);
      dataset_.coordinates = std::move(*matrix);
      if (key != "spatial") input_.notes.push_back(fmt::format("coordinates from obsm['{}']", key));
      return key;
    }
    for (std::size_t axis = 0; axis < names.size(); ++axis) {
      const auto numbers = obs_column(names[axis]).read<double>();
      if (axis == 0) dataset_.coordinates = Matrix<double>(numbers.size(), names.size());
      if (numbers.size() != dataset_.size())
        fail("the columns of obs differ in length; export it again");
      for (std::size_t cell = 0; cell < numbers.size(); ++cell)
        dataset_.coordinates(cell, axis) = numbers[cell];
    }
    input_.notes.push_back(fmt::format("coordinates from the columns {}", list_names(names)));
    return {};
  }

  void read_ids(const std::string& key) {
    if (key.empty() || (input_.options.id_column.empty() && !contains(columns_, key))) {
      dataset_.cell_ids = AnnDataFile::index(obs_);
    } else {
      obs_column(key);
      Column column = file_.column(obs_, key).value_or(Names());
      if (auto* texts = std::get_if<Names>(&column)) {
        dataset_.cell_ids = std::move(*texts);
      } else {
        const Categorical ids = to_categorical(column);
        for (std::size_t cell = 0; cell < ids.size(); ++cell)
          dataset_.cell_ids.emplace_back(ids.text(cell));
      }
    }
    check_rows(dataset_.size(), "the coordinates");
  }

  void check_rows(std::size_t rows, std::string_view part) const {
    if (rows == dataset_.cell_ids.size()) return;
    fail("{}: {} rows for {} cells; export the file again", part, rows, dataset_.cell_ids.size());
  }

  void read_annotations(const std::string& id_key) {
    Names unread;
    for (const std::string& name : columns_) {
      if ((name == id_key && input_.options.id_column.empty()) || !input_.offer(name)) continue;
      if (auto column = file_.column(obs_, name)) {
        check_rows(size_of(*column), name);
        dataset_.annotations.set(name, std::move(*column));
      } else {
        unread.push_back(name);
      }
    }
    input_.omit("columns", unread, "neither numbers, text nor categories");
  }

  void read_embeddings(const std::string& spatial_key) {
    for (const std::string& name : input_.options.embeddings) member("obsm", name);
    for (const std::string& name : obsm_) {
      const bool is_named = contains(input_.options.embeddings, name);
      if (!is_named && (!input_.options.everything || name == spatial_key)) continue;
      if (auto matrix = file_.dense<float>(member("obsm", name))) {
        check_rows(matrix->rows(), name);
        dataset_.embeddings[name] = std::move(*matrix);
      } else if (is_named) {
        fail("obsm['{}'] is not a dense matrix of numbers; choose another", name);
      }
    }
  }

  void read_matrix(const Node& matrix, const Node& var) {
    dataset_.feature_names = AnnDataFile::index(var);
    dataset_.values = file_.values(matrix, dataset_.size(), dataset_.feature_names.size());
    dataset_.passive_features = file_.note_texts("passive_features");
  }

  void read_main_matrix() {
    const auto matrix = file_.root().find("X");
    if (!matrix || (!matrix->is_group() && matrix->shape().size() != 2)) return;
    read_matrix(*matrix, file_.root().at("var"));
    // What the values were no longer holds once someone has normalised them.
    const auto total = file_.note_number("values/total");
    if (total && std::abs(total_of(dataset_.values) - *total) <= 1e-6 * std::abs(*total)) {
      dataset_.kind =
          parse_choice<ValueKind>(file_.note_text("values/kind"), "uns['parcella']['values']");
    }
  }

  void read_values() {
    const std::string& features = input_.options.features;
    const Node& root = file_.root();
    dataset_.values = Values::dense(Matrix<float>(dataset_.size(), 0));
    if (features.starts_with("obs/")) return;
    input_.has_chosen_features = true;
    if (features.starts_with("obsm/")) {
      const std::string name = features.substr(5);
      dataset_.values = file_.values(member("obsm", name), dataset_.size());
      for (std::size_t j = 1; j <= dataset_.values.cols; ++j) {
        dataset_.feature_names.push_back(fmt::format("{}_{}", name, j));
      }
      dataset_.kind = ValueKind::embedding;
    } else if (features.starts_with("layers/")) {
      read_matrix(member("layers", features.substr(7)), root.at("var"));
    } else if (features == "raw") {
      const std::string raw = root.has("raw.X") ? "raw." : "raw/";
      read_matrix(root.at(raw + "X"), root.at(raw + "var"));
    } else {
      read_main_matrix();
      if (dataset_.values.cols == 0 && input_.needs_features) fail_without_matrix();
    }
  }

  [[noreturn]] void fail_without_matrix() const {
    Names options;
    for (const std::string& name : file_.members("layers")) options.push_back("layers/" + name);
    for (const std::string& name : obsm_) {
      if (name != "spatial") options.push_back("obsm/" + name);
    }
    for (const std::string& name : columns_) {
      if (name != "sample" && obs_.at(name).is_group()) options.push_back("obs/" + name);
    }
    fail("it has no matrix X; choose the features with `features`, from: {}",
         list_names(options, 12));
  }

  AnnDataFile file_;
  Input& input_;
  Node obs_;
  Names columns_;
  Names obsm_;
  Dataset dataset_;
};

/// Empty where the reader has more to find out, or to complain of.
Extent stated_extent(const fs::path& path, const ReadOptions& options) {
  if (is_zarr(path) || options.features.starts_with("obs/")) return {};
  const std::string element = options.features == "raw" ? "raw/X" : options.features;
  const auto matrix = Node::open(path).find(element.empty() ? "X" : element);
  if (!matrix) return {};
  if (!matrix->is_group()) {
    const hdf5::Shape shape = matrix->shape();
    return shape.size() == 2 ? Extent{shape[0], shape[1], sizeof(float) * matrix->size()}
                             : Extent();
  }
  const auto shape = matrix->number_attributes("shape");
  const auto is_index = [](double size) { return size >= 0 && size < 0x1p31; };
  if (shape.size() != 2 || !is_index(shape[0]) || !is_index(shape[1])) return {};
  return extent_of_compressed(*matrix, static_cast<std::size_t>(shape[0]),
                              static_cast<std::size_t>(shape[1]));
}

}  // namespace

Sources find_anndata(const fs::path& path, const ReadOptions& /*options*/) {
  const bool is_h5ad =
      hdf5::is_hdf5(path) || matches_any(path.filename().string(), {"*.h5ad", "*.h5"});
  if (!is_zarr(path) && !is_h5ad) return {};
  return {{is_zarr(path) ? "zarr" : "h5ad", path, stem_of(path),
           [path](Input& input) { return AnnDataReader(path, input).read(); },
           [path](const ReadOptions& options) { return stated_extent(path, options); }}};
}

}  // namespace parcella
