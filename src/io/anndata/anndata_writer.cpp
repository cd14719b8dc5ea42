#include "io/anndata/anndata_writer.hpp"

#include <limits>

#include "core/text_index.hpp"
#include "io/buffer.hpp"
#include "io/files.hpp"
#include "parcella/core/feature_names.hpp"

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

void copy_uns(const Node& source, const Node& target, const std::string& sample) {
  const auto uns = source.find("uns");
  for (const std::string& name : uns ? uns->names() : Names()) {
    const Node entry = uns->at(name);
    if (name == "spatial" && entry.is_group() && contains(entry.names(), sample)) {
      dictionary(target, name).copy(entry.at(sample), sample);
    } else {
      target.copy(entry, unused_name(name, target.names(), kMovedPrefix));
    }
  }
}

void write_dataset(const Node& root, const Dataset& dataset, const Table& var) {
  encoded(root, "anndata", "0.1.0");
  if (dataset.values.cols > 0) write_values(root, "X", dataset.values);
  Table features = var;
  if (!dataset.feature_aliases.empty() && var.empty()) {
    features.set(are_ensembl_ids(dataset.feature_aliases) ? "gene_ids" : "gene_symbols",
                 dataset.feature_aliases);
  }
  write_frame(root, "var", dataset.feature_names, features);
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
}

void FileEditor::write(const std::string& slot, const std::string& name, const Element& element) {
  Node parent = file_.root();
  for (const fs::path& part : fs::path(slot)) parent = dictionary(parent, part);
  const std::string key = element_name(name);
  if (slot == "obs" && parent.text_attribute("_index") == key &&
      !contains(file_.names(slot), key)) {
    const std::string moved = unused_name(key, parent.names(), kMovedPrefix);
    parent.rename(key, moved);
    parent.set_attribute("_index", moved);
  }
  remove(slot, key);
  std::visit(
      [&]<class T>(const T& held) {
        if constexpr (std::is_same_v<T, Value>) {
          write_value(parent, key, held);
        } else if constexpr (std::is_same_v<T, Column>) {
          write_column(parent, key, held);
        } else if constexpr (std::is_same_v<T, const Table*>) {
          Names index;
          for (std::size_t row = 0; row < held->rows(); ++row) index.push_back(std::to_string(row));
          write_frame(parent, key, index, *held);
        } else {
          encoded(parent.write(key, *held), "array", "0.2.0");
        }
      },
      element);
  if (slot != "obs") return;
  Names columns = file_.names(slot);
  columns.push_back(key);
  parent.set_attribute("column-order", columns);
}

void FileEditor::rename(const std::string& slot, const std::string& from, const std::string& to) {
  const Node parent = file_.root().at(slot);
  parent.rename(from, to);
  if (slot != "obs") return;
  Names columns = file_.names(slot);
  std::replace(columns.begin(), columns.end(), from, to);
  parent.set_attribute("column-order", columns);
  if (parent.text_attribute("_index") == from) parent.set_attribute("_index", to);
}

void FileEditor::remove(const std::string& slot, const std::string& name) {
  const auto parent = file_.root().find(slot);
  if (!parent || !parent->is_group()) return;
  parent->remove(name);
  if (Names columns = file_.names(slot); slot == "obs" && std::erase(columns, name) > 0)
    parent->set_attribute("column-order", columns);
}

}  // namespace parcella::anndata
