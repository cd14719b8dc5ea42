#include "readers/tenx_matrix.hpp"

#include <fmt/ranges.h>

#include "io/anndata/anndata_file.hpp"
#include "io/text/matrix_market.hpp"
#include "io/text/table_file.hpp"

namespace parcella {
namespace {

constexpr const char* kGenes = "Gene Expression";
constexpr const char* kProteins = "Protein Expression";

struct TenxMatrix {
  Dataset cells;
  Names types;
  double protein_scale = 1;
};

TenxMatrix read_h5(const fs::path& path) {
  const hdf5::Node root = hdf5::Node::open(path);
  const hdf5::Node matrix = root.at("matrix");
  TenxMatrix read{.types = matrix.at("features/feature_type").read_texts(),
                  .protein_scale = root.number_attribute("protein_scaling_factor").value_or(1)};
  Dataset& cells = read.cells;
  cells.cell_ids = matrix.at("barcodes").read_texts();
  cells.feature_names = matrix.at("features/name").read_texts();
  if (matrix.has("features/id")) cells.feature_aliases = matrix.at("features/id").read_texts();
  const std::vector<double> listed{static_cast<double>(cells.feature_names.size()),
                                   static_cast<double>(cells.cell_ids.size())};
  if (const auto shape = matrix.at("shape").read<double>();
      shape != listed || read.types.size() != listed[0]) {
    fail("it claims {} values, but lists {} features and {} barcodes; export it again",
         fmt::join(std::span(shape).first(std::min<std::size_t>(2, shape.size())), " x "),
         listed[0], listed[1]);
  }
  cells.values = read_compressed_rows(matrix, cells.cell_ids.size(), cells.feature_names.size());
  return read;
}

/// The first three columns of a list without a header.
std::vector<Names> read_list(const fs::path& matrix, const Names& names) {
  // "GSM1_matrix.mtx" has "GSM1_barcodes.tsv", and so has "GSM1.mtx".
  const std::string file_name = lower_case(matrix.filename().string());
  const std::size_t own = std::min(file_name.rfind("matrix.mtx"), file_name.rfind(".mtx"));
  const std::string prefix = matrix.filename().string().substr(0, own);
  std::optional<fs::path> path;
  for (const std::string& name : names) {
    for (const char* joint : {"", "?"}) {
      const auto found =
          find_files(matrix.parent_path(), fmt::format("{}{}{}.?sv*", prefix, joint, name));
      if (!path && !found.empty()) path = found[0];
    }
  }
  if (!path) fail("there is no {}{}.tsv beside the matrix; copy it too", prefix, names[0]);
  const TableFile file(*path, {}, Header::absent);
  Selection selection;
  for (std::size_t j = 0; j < std::min<std::size_t>(3, file.width()); ++j)
    selection.columns.emplace_back(j, As::text);
  std::vector<Names> columns;
  for (Column& column : file.read(selection).columns)
    columns.push_back(std::get<Names>(std::move(column)));
  return columns;
}

TenxMatrix read_mtx(const fs::path& path) {
  const fs::path matrix = find_file(path, {"matrix.mtx*"}).value_or(path);
  TenxMatrix read;
  Dataset& cells = read.cells;
  cells.cell_ids = std::move(read_list(matrix, {"barcodes"})[0]);
  const auto features = read_list(matrix, {"features", "genes"});
  cells.feature_names = features[features.size() > 1 ? 1 : 0];
  cells.feature_aliases = features[0];
  read.types = features.size() > 2 ? features[2] : Names(features[0].size(), kGenes);
  cells.values = read_matrix_market(matrix, cells.cell_ids.size(), cells.feature_names.size());
  return read;
}

void scale_proteins(TenxMatrix& read) {
  if (read.protein_scale == 1) return;
  Values& values = read.cells.values;
  std::vector<float> divisors;
  for (const std::string& type : read.types)
    divisors.push_back(type == kProteins ? read.protein_scale : 1);
  std::vector<float> scaled(values.data.size());
  for (std::size_t i = 0; i < scaled.size(); ++i)
    scaled[i] = values.data[i] / divisors[values.columns[i]];
  values.data = std::move(scaled);
}

}  // namespace

bool is_tenx_matrix(const fs::path& path) {
  if (fs::is_directory(path)) return find_file(path, {"matrix.mtx*"}).has_value();
  if (matches_any(path.filename().string(), {"*.mtx", "*.mtx.gz"})) return true;
  return hdf5::is_hdf5(path) && hdf5::Node::open(path).has("matrix/barcodes");
}

Source tenx_source(std::string format, const fs::path& matrix, std::string name,
                   std::function<Dataset(Input&)> read) {
  const auto extent = [matrix](const ReadOptions& /*options*/) {
    // Most barcodes of a raw matrix lie outside the tissue, and are dropped.
    if (!hdf5::is_hdf5(matrix) || matches(matrix.filename().string(), "*raw_feature*"))
      return Extent();
    const hdf5::Node group = hdf5::Node::open(matrix).at("matrix");
    return extent_of_compressed(group, group.at("barcodes").size(),
                                group.at("features/name").size());
  };
  return {std::move(format), matrix, std::move(name), std::move(read), extent};
}

Dataset read_tenx_matrix(const fs::path& path, Input& input) {
  return naming_file(path, [&] {
    TenxMatrix read = hdf5::is_hdf5(path) ? read_h5(path) : read_mtx(path);
    Dataset& cells = read.cells;
    if (cells.feature_aliases == cells.feature_names ||
        cells.feature_aliases.size() != cells.feature_names.size())
      cells.feature_aliases.clear();
    const Names present = to_categorical(read.types).levels;
    const Names wanted = wanted_feature_types(present, input.options.feature_types);
    if (contains(wanted, kProteins)) scale_proteins(read);
    Names others;
    std::copy_if(present.begin(), present.end(), std::back_inserter(others),
                 [&](const std::string& type) { return !contains(wanted, type); });
    input.filter_features(
        cells, [&](std::size_t j) { return contains(wanted, read.types[j]); },
        fmt::format("of the types {} (see `feature_types`)", list_names(others)));
    if (wanted == Names{kGenes}) cells.kind = ValueKind::counts;
    if (wanted == Names{kProteins}) cells.kind = ValueKind::intensities;
    if (wanted != Names{kGenes}) mark_non_markers(cells);
    return std::move(cells);
  });
}

}  // namespace parcella
