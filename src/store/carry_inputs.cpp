#include "store/carry_inputs.hpp"

#include <set>

#include "core/text_index.hpp"
#include "io/anndata/anndata_file.hpp"
#include "io/anndata/anndata_writer.hpp"
#include "io/files.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/store/staging.hpp"
#include "readers/reader.hpp"

namespace parcella {
namespace {

using hdf5::Node;

/// Unlike a copy by the file system, it does not inherit a read-only input's permissions.
void copy_bytes(const fs::path& from, const fs::path& to) {
  std::ifstream source(from, std::ios::binary);
  OutputFile target(to);
  std::string block(1 << 20, '\0');
  while (source.read(block.data(), std::ssize(block)).gcount() > 0) {
    check_interrupt();
    target.write(std::string_view(block).substr(0, source.gcount()));
  }
  if (!source.eof()) throw FileError(from, "it can no longer be read; run the command again");
  target.close();
}

Table read_frame(const AnnDataFile& file, const Node& frame) {
  Table table;
  for (const std::string& name : AnnDataFile::column_names(frame)) {
    if (auto column = file.column(frame, name)) table.set(name, std::move(*column));
  }
  return table;
}

/// The input byte for byte, which keeps even what Parcella has no reader for.
Node copy_input(const AnnDataFile& input, const fs::path& file) {
  copy_bytes(input.h5ad(), file);
  Node root = Node::update(file);
  const Node obs = input.root().at("obs");
  if (obs.text_attribute("encoding-version") != "0.2.0") {
    // The frames of anndata 0.7 cannot hold a column in today's encoding.
    root.remove("obs");
    anndata::write_frame(root, "obs", AnnDataFile::index(obs), read_frame(input, obs));
  }
  return root;
}

/// The columns of `var` on which all inputs agree, for those features.
Table shared_var(const std::vector<AnnDataFile>& inputs, const Names& features) {
  std::vector<Table> tables;
  for (const AnnDataFile& input : inputs) {
    const auto var = input.root().find("var");
    Names names = var ? AnnDataFile::index(*var) : Names();
    make_distinct(names);
    const TextIndex index(names);
    std::vector<Index> rows;
    for (const std::string& feature : features) rows.push_back(index.find(feature));
    if (!var || std::count(rows.begin(), rows.end(), kUnassigned) > 0) return {};
    Table table;
    for (const auto& [name, column] : read_frame(input, *var)) {
      if (size_of(column) == names.size()) table.set(name, column);
    }
    tables.push_back(take_rows(table, rows));
  }
  Table shared;
  for (const auto& [name, column] : tables.empty() ? Table() : tables[0]) {
    const auto agrees = [&, &name = name, &column = column](const Table& table) {
      return &table == tables.data() ||
             (table.find(name) != nullptr && *table.find(name) == column);
    };
    if (std::all_of(tables.begin(), tables.end(), agrees)) shared.set(name, column);
  }
  return shared;
}

/// Builds the file from datasets, where it is not one whole AnnData.
class Assembler {
 public:
  Assembler(const Sources& sources, const ReadOptions& options, const Dataset& dataset)
      : sources_(sources), options_(options), dataset_(dataset) {
    std::set<fs::path> opened;
    for (const Source& source : sources) {
      if (source.format != "h5ad" && source.format != "zarr") {
        all_are_anndata_ = false;
      } else if (opened.insert(source.path).second) {
        inputs_.emplace_back(source.path, options);
        names_.push_back(anndata::element_name(source.name));
      }
    }
  }

  void write(const Node& root, Journal& journal) {
    const bool is_complete = sources_.empty() || (options_.everything && options_.features.empty());
    const Dataset again = is_complete ? Dataset() : read_again("", true);
    const Dataset& main = is_complete ? dataset_ : again;
    anndata::write_dataset(root, main,
                           all_are_anndata_ ? shared_var(inputs_, main.feature_names) : Table());
    if (inputs_.empty()) return;
    write_layers(root, main.feature_names);
    write_uns(root);
    warn_of_losses(root, journal);
  }

 private:
  Dataset read_again(const std::string& features, bool everything) const {
    ReadOptions options = options_;
    // A column of cell types must stay an annotation, even if it holds numbers.
    if (options.features.starts_with("obs/"))
      options.annotations.push_back(options.features.substr(4));
    options.features = features;
    options.everything = everything;
    Journal unseen;
    Dataset dataset = read_sources(sources_, options, unseen, false).dataset;
    if (dataset.cell_ids != dataset_.cell_ids)
      fail("the inputs changed during the run; run the command again");
    return dataset;
  }

  bool all_have(const std::string& element) const {
    return all_are_anndata_ &&
           std::all_of(inputs_.begin(), inputs_.end(),
                       [&](const AnnDataFile& input) { return input.root().has(element); });
  }

  void write_layers(const Node& root, const Names& features) const {
    for (const std::string& name : inputs_[0].members("layers")) {
      if (!all_have("layers/" + name)) continue;
      const Dataset layer = read_again("layers/" + name, false);
      if (layer.feature_names != features) {
        // Inputs without X still have features.
        root.remove("var");
        anndata::write_frame(root, "var", layer.feature_names,
                             shared_var(inputs_, layer.feature_names));
      }
      anndata::write_values(anndata::dictionary(root, "layers"), name, layer.values);
    }
    if (!all_have("raw/X") && !all_have("raw.X")) return;
    const Dataset raw = read_again("raw", false);
    const Node group = anndata::encoded(root.add_group("raw"), "raw", "0.1.0");
    anndata::write_values(group, "X", raw.values);
    anndata::write_frame(group, "var", raw.feature_names, {});
  }

  void write_uns(const Node& root) const {
    const Node uns = root.at("uns");
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const Node target = inputs_.size() == 1
                              ? uns
                              : anndata::dictionary(anndata::dictionary(uns, "inputs"), names_[i]);
      for (const std::string& name : inputs_[i].members("uns")) {
        target.copy(inputs_[i].root().at("uns").at(name),
                    unused_name(name, target.names(), "input_"));
      }
    }
  }

  void warn_of_losses(const Node& root, Journal& journal) const {
    Names lost;
    for (const AnnDataFile& input : inputs_) {
      for (const std::string slot : {"layers", "obsm", "obsp", "varm", "varp"}) {
        for (const std::string& name : input.members(slot)) {
          const std::string element = fmt::format("{}/{}", slot, name);
          if (element != "obsm/spatial" && !root.has(element) && !contains(lost, element))
            lost.push_back(element);
        }
      }
    }
    if (lost.empty()) return;
    journal.warn(fmt::format(
        "the h5ad file joins several inputs or a part of one, and leaves in the inputs: {}",
        list_names(lost)));
  }

  const Sources& sources_;
  const ReadOptions& options_;
  const Dataset& dataset_;
  std::vector<AnnDataFile> inputs_;
  Names names_;
  bool all_are_anndata_ = true;
};

}  // namespace

Node carry_inputs(const fs::path& file, const RunRequest& request, const Dataset& dataset,
                  Journal& journal) {
  const Sources sources =
      request.inputs.empty() ? Sources() : find_sources(request.inputs, request.read);
  if (sources.size() == 1 && !sources[0].row &&
      (sources[0].format == "h5ad" || sources[0].format == "zarr")) {
    const AnnDataFile input(sources[0].path, request.read);
    const Node obs = input.root().at("obs");
    const bool is_whole = request.read.exclude_regions.empty() && !request.read.split_cores;
    if (obs.is_group() && (is_whole || AnnDataFile::index(obs).size() == dataset.size()))
      return copy_input(input, file);
  }
  Node root = Node::create(file);
  Assembler(sources, request.read, dataset).write(root, journal);
  return root;
}

}  // namespace parcella
