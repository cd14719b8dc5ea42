#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/files.hpp"
#include "parcella/readers/inspect.hpp"
#include "parcella/readers/non_markers.hpp"
#include "parcella/readers/sample_sheet.hpp"

namespace parcella {

/// What a format's reader is given, and where it says what it found.
struct Input : Findings {
  ReadOptions options;
  /// Whether a file without a main matrix is an error, or gives a dataset without features.
  bool needs_features = true;
  /// Set by a reader that has honoured `options.features`.
  bool has_chosen_features = false;
  /// Set by a reader whose values are someone else's arrays.
  bool borrows_values = false;
  /// Cells that keep their rows, but whose values are not the tissue's.
  std::vector<Index> off_tissue;

  /// The column that `options.features` names as cell types, or an empty text.
  std::string cell_type_column() const;
  /// Lists an annotation that the file has, and says whether to read it.
  bool offer(const std::string& column);
  bool asks_for(const std::string& column) const;
  /// Whether the annotation stays in the dataset. Others are read only to find the samples.
  bool keeps(const std::string& column) const;
  /// False once they are given, and for the formats that hold one slide.
  bool searches_samples() const;
  /// Copies borrowed values, so that they can be changed in place.
  void own_values(Dataset& dataset);

  void set_unit(std::string name, std::optional<double> micrometres = {});
  void omit(std::string what, Names names, std::string reason);
  /// Keeps the cells for which `keep` is true.
  void filter_cells(Dataset& dataset, const std::function<bool(std::size_t)>& keep,
                    std::string reason);
  void filter_features(Dataset& dataset, const std::function<bool(std::size_t)>& keep,
                       std::string reason);
};

/// One thing to read: most often a sample.
struct Source {
  std::string format;
  fs::path path;     ///< The main file. Arguments that lead to the same one are read once.
  std::string name;  ///< The sample's, unless the data or a sheet names it.
  /// Samples may be left empty, and ids too, which makes them the row numbers.
  std::function<Dataset(Input&)> read;
  /// Of the formats whose header tells it.
  std::function<Extent(const ReadOptions&)> extent;
  std::optional<SheetRow> row;
  std::vector<Omission> omissions;  ///< What detection passed over.
};
using Sources = std::vector<Source>;

// Each is given a file or a folder, and returns nothing if that is not of its formats.

Sources find_xenium(const fs::path& path, const ReadOptions& options);
Sources find_visium(const fs::path& path, const ReadOptions& options);
Sources find_gef(const fs::path& path, const ReadOptions& options);
Sources find_image(const fs::path& path, const ReadOptions& options);
Sources find_split_tables(const fs::path& path, const ReadOptions& options);
Sources find_steinbock(const fs::path& path, const ReadOptions& options);
Sources find_anndata(const fs::path& path, const ReadOptions& options);
Sources find_paired_tables(const fs::path& path, const ReadOptions& options);
Sources find_cell_table(const fs::path& path, const ReadOptions& options);

/// Two tables of any names, if one has the positions and the other the values.
Sources pair_tables(const fs::path& first, const fs::path& second, const ReadOptions& options);

/// The detection step. Throws InputError for an input that is missing or of no known format.
Sources find_sources(const std::vector<fs::path>& inputs, const ReadOptions& options);
Sources find_sources(const SheetRow& row, const ReadOptions& options);

/// The name of the nearest folder that is not one of an instrument's own, such as "outs".
std::string folder_name(const fs::path& folder);

/// The sample name in "S1_" of "S1_cell_by_gene.csv" or, without one, the folder's name.
std::string name_from_prefix(const std::string& prefix, const fs::path& folder);

bool is_table(const fs::path& path);
/// The table of that name with any extension. Parquet comes first only where it can be read.
std::optional<fs::path> find_table(const fs::path& folder, const std::string& stem,
                                   const ReadOptions& options);

/// Of the `present` types of 10x's features, those that match `asked`, or else the genes, or else
/// the proteins.
Names wanted_feature_types(const Names& present, const Names& asked);

Source transcripts_source(const fs::path& path, std::string name);

Inspection read_sources(const Sources& sources, const ReadOptions& options, Journal& journal,
                        bool needs_features = true);

/// What the parts' values are, as far as their readers say. Throws InputError if some are raw and
/// others transformed.
ValueKind common_kind(const std::vector<Dataset>& parts, const Sources& sources);

/// One dataset of the parts, with the features that they share.
void join(std::vector<Dataset> parts, const Sources& sources, Inspection& joined, Journal& journal);

/// Leaves out the cells inside the polygons of `options.exclude_regions`.
void exclude_regions(Dataset& dataset, Input& input);

/// Makes each core of a tissue microarray a sample. Stray cells go to the nearest core.
void split_cores(Dataset& dataset, Input& input);

}  // namespace parcella
