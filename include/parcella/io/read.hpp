#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "parcella/core/dataset.hpp"
#include "parcella/core/extent.hpp"
#include "parcella/core/journal.hpp"
#include "parcella/core/options.hpp"
#include "parcella/io/foreign.hpp"

namespace parcella {

struct ReadOptions {
  /// "obsm/NAME", "layers/NAME", "raw" or "obs/COLUMN"; empty for the main matrix.
  std::string features;
  /// By default a column named "sample" or one sample per input, split further by any column whose
  /// groups lie on top of each other.
  std::string sample_key;
  std::optional<double> um_per_unit;
  /// Whether to read every annotation and embedding, or only those named below.
  bool everything = true;
  std::vector<std::string> annotations;
  std::vector<std::string> embeddings;
  /// For a copy of an AnnData: keeps its controls, its other types of feature, and the values of
  /// the spots off the tissue.
  bool verbatim = false;

  /// Two or three columns of a table or of `obs`, or one entry of `obsm`.
  std::vector<std::string> coordinates;
  std::string id_column;
  /// A table's feature columns; `*` and `?` are wildcards.
  std::vector<std::string> markers;
  std::string compartment;  ///< Of imaging tables, such as "Nucleus". By default the whole cell.
  std::string statistic;    ///< Of imaging tables, such as "Median". By default the mean.
  std::vector<std::string> feature_types;  ///< Of 10x matrices. By default "Gene Expression".
  std::string table;                       ///< Of a SpatialData store.

  /// The side of a bin or patch: in the chip's spots for Stereo-seq, otherwise in µm.
  std::optional<double> bin_size;
  double min_tissue = 0.85;  ///< A patch is kept if more than this share of it is tissue.
  bool segmented = false;    ///< Visium HD's segmented cells, rather than its bins.
  std::string mask;          ///< A label image for the image that is the input.
  std::string channels;      ///< A file that names the image's channels.

  bool split_cores = false;     ///< Whether each core of a tissue microarray becomes a sample.
  std::string exclude_regions;  ///< A GeoJSON file. Cells inside its polygons are left out.

  std::optional<double> regions_scale;  ///< The length of the regions' unit, in the cells' unit.

  /// The ids that Parcella 0.1 gave CosMx's cells and a GEM file's bins, for the results it stored.
  bool as_first_release = false;

  ForeignReaders foreign;
  /// May throw to refuse the inputs. It hears what their headers say before any is read, and what
  /// is known after each.
  std::function<void(const Extent&)> admit;
};

OptionTable options_of(ReadOptions& options);

/// Detects each input's format, and joins the inputs into one valid dataset.
Dataset read_inputs(const std::vector<std::filesystem::path>& inputs, const ReadOptions& options,
                    Journal& journal);

/// The same for an AnnData that is in no file. The dataset may borrow its matrix.
Dataset read_anndata(const AnnData& anndata, const ReadOptions& options, Journal& journal);

}  // namespace parcella
