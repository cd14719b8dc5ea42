#include "store/carry_inputs.hpp"

#include <set>

#include "core/text_index.hpp"
#include "io/anndata/anndata_file.hpp"
#include "io/anndata/anndata_writer.hpp"
#include "parcella/store/amendment.hpp"
#include "readers/anndata.hpp"

namespace parcella {
namespace {

using hdf5::Node;

using AnnDatas = std::vector<std::shared_ptr<const AnnData>>;

bool is_anndata(const Source& source) {
  return source.format == "h5ad" || source.format == "zarr";
}

Node copy_whole(const AnnData& input, const fs::path& file) {
  input.write_h5ad(file, false);
  Node root = Node::update(file);
  if (root.at("obs").text_attribute("encoding-version") != "0.2.0") {
    // The frames of anndata 0.7 cannot hold a column in today's encoding.
    root.remove("obs");
    anndata::write_frame(root, "obs", input.index("obs"), input.table("obs"));
  }
  return root;
}

/// The columns of `var` on which all inputs agree, for those features.
Table shared_var(const AnnDatas& inputs, const Names& features) {
  std::vector<Table> tables;
  for (const auto& input : inputs) {
    if (!input->has("var")) return {};
    Names names = input->index("var");
    make_distinct(names);
    const TextIndex index(names);
    std::vector<Index> rows;
    for (const std::string& feature : features) rows.push_back(index.find(feature));
    if (std::count(rows.begin(), rows.end(), kUnassigned) > 0) return {};
    Table table;
    for (const auto& [name, column] : input->table("var")) {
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
      if (!is_anndata(source)) {
        all_are_anndata_ = false;
      } else if (opened.insert(source.path).second) {
        inputs_.push_back(open_anndata(source.path, options.table, options.foreign));
        names_.push_back(anndata::element_name(source.name));
      }
    }
  }

  void write(const Node& root, const fs::path& scratch, Journal& journal) {
    const auto is_whole = [&](const auto& input) { return is_read_verbatim(*input, dataset_); };
    const bool is_complete =
        sources_.empty() || (options_.everything && options_.features.empty() &&
                             std::ranges::all_of(inputs_, is_whole));
    const Dataset again = is_complete ? Dataset() : read_again("", true);
    const Dataset& main = is_complete ? dataset_ : again;
    anndata::write_dataset(root, main,
                           all_are_anndata_ ? shared_var(inputs_, main.feature_names) : Table());
    anndata::FileEditor editor(root);
    Amendment(editor, Amendment::Target::copy, journal).describe_values(main);
    if (inputs_.empty()) return;
    write_layers(root, main.feature_names);
    write_uns(root, scratch);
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
    options.verbatim = true;
    Journal unseen;
    Dataset dataset = read_sources(sources_, options, unseen, false).dataset;
    if (dataset.cell_ids != dataset_.cell_ids)
      fail("the inputs changed during the run; run the command again");
    return dataset;
  }

  bool all_have(const std::string& element) const {
    return all_are_anndata_ && std::all_of(inputs_.begin(), inputs_.end(),
                                           [&](const auto& input) { return input->has(element); });
  }

  void write_layers(const Node& root, const Names& features) const {
    for (const std::string& name : inputs_[0]->names("layers")) {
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
    if (!all_have("raw/X")) return;
    const Dataset raw = read_again("raw", false);
    const Node group = anndata::encoded(root.add_group("raw"), "raw", "0.1.0");
    anndata::write_values(group, "X", raw.values);
    anndata::write_frame(group, "var", raw.feature_names, {});
  }

  void write_uns(const Node& root, const fs::path& scratch) const {
    const Node uns = root.at("uns");
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const Node target = inputs_.size() == 1
                              ? uns
                              : anndata::dictionary(anndata::dictionary(uns, "inputs"), names_[i]);
      if (inputs_.size() == 1 && inputs_[0]->has("uns/log1p")) uns.remove("log1p");
      anndata::copy_uns(file_with_uns(*inputs_[i], scratch), target);
    }
  }

  void warn_of_losses(const Node& root, Journal& journal) const {
    Names lost;
    for (const auto& input : inputs_) {
      for (const std::string slot : {"layers", "obsm", "obsp", "varm", "varp"}) {
        for (const std::string& name : input->names(slot)) {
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
  AnnDatas inputs_;
  Names names_;
  bool all_are_anndata_ = true;
};

}  // namespace

Node carry_inputs(const fs::path& file, const RunRequest& request, const Dataset& dataset,
                  Journal& journal) {
  const Sources sources =
      request.inputs.empty() ? Sources() : find_sources(request.inputs, request.read);
  if (sources.size() == 1 && !sources[0].row && is_anndata(sources[0])) {
    const auto input = open_anndata(sources[0].path, request.read.table, request.read.foreign);
    const auto* h5ad = dynamic_cast<const AnnDataFile*>(input.get());
    const bool is_too_old = h5ad != nullptr && !h5ad->root().at("obs").is_group();
    if (!is_too_old &&
        (request.read.exclude_regions.empty() || input->index("obs").size() == dataset.size())) {
      return copy_whole(*input, file);
    }
  }
  Node root = Node::create(file);
  Assembler(sources, request.read, dataset).write(root, file.string() + ".uns", journal);
  return root;
}

}  // namespace parcella
