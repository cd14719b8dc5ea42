#include "io/anndata/anndata_writer.hpp"

#include <limits>

#include "core/text_index.hpp"
#include "io/buffer.hpp"
#include "parcella/core/choice.hpp"

namespace parcella::anndata {
namespace {

constexpr const char* kMovedPrefix = "input_";

void write_categorical(const Node& frame, const std::string& name, const Categorical& column) {
  const bool has_gaps =
      std::find(column.codes.begin(), column.codes.end(), kUnassigned) != column.codes.end();
  if (column.levels == Names{"False", "True"} && !has_gaps) {
    const std::vector<std::int8_t> flags(column.codes.begin(), column.codes.end());
    encoded(frame.write_booleans(name, flags.data(), {flags.size()}), "array", "0.2.0");
    return;
  }
  const Node group = encoded(frame.add_group(name), "categorical", "0.2.0");
  group.set_flag("ordered", false);
  encoded(group.write("codes", column.codes), "array", "0.2.0");
  encoded(group.write("categories", column.levels), "string-array", "0.2.0");
}

/// Whether the column of `obs` is stored with exactly these samples.
bool holds_samples(const Dataset& dataset, const std::string& name) {
  const Column* column = dataset.annotations.find(name);
  if (column == nullptr) return false;
  const Categorical own = to_categorical(*column);
  return own == dataset.samples;
}

void replace_value(const Node& parent, const std::string& name, const Value& value) {
  parent.remove(name);
  write_value(parent, name, value);
}

}  // namespace

Node encoded(Node node, const std::string& type, const std::string& version) {
  node.set_attribute("encoding-type", type);
  node.set_attribute("encoding-version", version);
  return node;
}

Node dictionary(const Node& parent, const std::string& name) {
  if (const auto found = parent.find(name)) {
    if (found->is_group()) return *found;
    parent.rename(name, unused_name(name, parent.names(), kMovedPrefix));
  }
  return encoded(parent.add_group(name), "dict", "0.1.0");
}

std::string element_name(std::string name) {
  std::replace(name.begin(), name.end(), '/', '_');
  return name.empty() || name == "." || name == "_index" ? name + "_" : name;
}

void write_column(const Node& frame, const std::string& name, const Column& column) {
  std::visit(
      [&]<class T>(const T& values) {
        if constexpr (std::is_same_v<T, Categorical>) {
          write_categorical(frame, name, values);
        } else {
          encoded(frame.write(name, values), std::is_same_v<T, Names> ? "string-array" : "array",
                  "0.2.0");
        }
      },
      column);
}

Node write_frame(const Node& parent, const std::string& name, const Names& index,
                 const Table& table) {
  Node frame = encoded(parent.add_group(name), "dataframe", "0.2.0");
  frame.set_attribute("_index", std::string("_index"));
  encoded(frame.write("_index", index), "string-array", "0.2.0");
  Names names;
  for (const auto& [column_name, column] : table) {
    names.push_back(unused_name(element_name(column_name), names, "_"));
    write_column(frame, names.back(), column);
  }
  frame.set_attribute("column-order", names);
  return frame;
}

void write_values(const Node& parent, const std::string& name, const Values& values) {
  if (!values.is_sparse()) {
    encoded(parent.write(name, values.data.data(), {values.rows, values.cols}), "array", "0.2.0");
    return;
  }
  const Node group = encoded(parent.add_group(name), "csr_matrix", "0.1.0");
  group.set_attribute("shape", std::vector{static_cast<std::int64_t>(values.rows),
                                           static_cast<std::int64_t>(values.cols)});
  group.write("data", values.data.data(), {values.data.size()});
  group.write("indices", values.columns.data(), {values.columns.size()});
  // SciPy would widen the indices to match wide offsets.
  if (values.data.size() <= std::numeric_limits<Index>::max()) {
    group.write("indptr", std::vector<Index>(values.offsets.begin(), values.offsets.end()));
  } else {
    group.write("indptr", values.offsets.data(), {values.offsets.size()});
  }
}

void write_value(const Node& parent, const std::string& name, const Value& value) {
  const std::string key = element_name(name);
  std::visit(
      [&]<class T>(const T& held) {
        if constexpr (std::is_same_v<T, bool>) {
          const std::int8_t flag = held ? 1 : 0;
          encoded(parent.write_booleans(key, &flag, {}), "numeric-scalar", "0.2.0");
        } else if constexpr (std::is_arithmetic_v<T>) {
          encoded(parent.write(key, &held, {}), "numeric-scalar", "0.2.0");
        } else if constexpr (std::is_same_v<T, std::string>) {
          encoded(parent.write_text(key, held), "string", "0.2.0");
        } else {
          write_column(parent, key, held);
        }
      },
      value);
}

void write_dataset(const Node& root, const Dataset& dataset, const Table& var) {
  encoded(root, "anndata", "0.1.0");
  if (dataset.values.cols > 0) write_values(root, "X", dataset.values);
  write_frame(root, "var", dataset.feature_names, var);
  const Node notes = dictionary(dictionary(root, "uns"), "parcella");
  if (dataset.samples.levels.size() > 1 && TextIndex(dataset.cell_ids).repeated() != nullptr) {
    // Much of scanpy needs distinct names, so the ids that repeat between samples become a column.
    Names names;
    names.reserve(dataset.size());
    for (std::size_t cell = 0; cell < dataset.size(); ++cell) {
      names.push_back(std::string(dataset.samples.text(cell)) + ":" + dataset.cell_ids[cell]);
    }
    const Node obs = write_frame(root, "obs", names, dataset.annotations);
    Names columns = obs.text_attributes("column-order");
    columns.push_back(unused_name("cell_id", columns, "parcella_"));
    encoded(obs.write(columns.back(), dataset.cell_ids), "string-array", "0.2.0");
    obs.set_attribute("column-order", columns);
    write_value(notes, "id_key", columns.back());
  } else {
    write_frame(root, "obs", dataset.cell_ids, dataset.annotations);
  }
  for (const auto& [name, matrix] : dataset.embeddings)
    write_matrix(dictionary(root, "obsm"), name, matrix);
  if (!dataset.passive_features.empty())
    write_value(notes, "passive_features", dataset.passive_features);
  if (dataset.kind != ValueKind::automatic) {
    write_value(dictionary(notes, "values"), "kind", name_of(dataset.kind));
    write_value(dictionary(notes, "values"), "total", total_of(dataset.values));
  }
}

Amendment::Amendment(Node root)
    : root_(std::move(root)),
      obs_(root_.at("obs")),
      columns_(obs_.text_attributes("column-order")) {}

void Amendment::describe(const Dataset& dataset, const std::string& sample_key) {
  const Node notes = dictionary(dictionary(root_, "uns"), "parcella");
  notes.remove("sample_key");
  if (!sample_key.empty() && holds_samples(dataset, sample_key)) {
    write_value(notes, "sample_key", sample_key);
  } else if (!holds_samples(dataset, "sample")) {
    write_column(column("sample"), "sample", dataset.samples);
  }
  if (dataset.um_per_unit) replace_value(notes, "um_per_unit", *dataset.um_per_unit);

  const Node obsm = dictionary(root_, "obsm");
  const auto own = obsm.find("spatial");
  const bool is_array =
      own && (own->holds() == hdf5::Holds::reals || own->holds() == hdf5::Holds::integers);
  const bool is_same =
      is_array && own->shape().size() == 2 && own->read_matrix<double>() == dataset.coordinates;
  const std::string key = own && !is_same ? "parcella_spatial" : "spatial";
  if (!is_same) {
    obsm.remove(key);
    write_matrix(obsm, key, dataset.coordinates);
  }
  notes.remove("spatial_key");
  if (key != "spatial" || obsm.has("spatial_fov") || obsm.has("global"))
    write_value(notes, "spatial_key", key);
}

Node Amendment::column(const std::string& name) {
  if (obs_.has(name)) {
    const std::string moved = unused_name(name, obs_.names(), kMovedPrefix);
    obs_.rename(name, moved);
    std::replace(columns_.begin(), columns_.end(), name, moved);
    if (obs_.text_attribute("_index") == name) obs_.set_attribute("_index", moved);
    moved_.emplace_back("obs/" + name, "obs/" + moved);
    const Node uns = dictionary(root_, "uns");
    if (uns.has(name + "_colors")) {
      uns.rename(name + "_colors", unused_name(moved + "_colors", uns.names(), kMovedPrefix));
    }
  }
  dictionary(root_, "uns").remove(name + "_colors");
  columns_.push_back(name);
  return obs_;
}

Node Amendment::embedding(const std::string& name) {
  Node obsm = dictionary(root_, "obsm");
  if (obsm.has(name)) {
    const std::string moved = unused_name(name, obsm.names(), kMovedPrefix);
    obsm.rename(name, moved);
    moved_.emplace_back("obsm/" + name, "obsm/" + moved);
  }
  return obsm;
}

std::vector<std::pair<std::string, std::string>> Amendment::finish() {
  obs_.set_attribute("column-order", columns_);
  return moved_;
}

}  // namespace parcella::anndata
