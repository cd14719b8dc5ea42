#include <cmath>

#include "core/text_index.hpp"
#include "io/hdf5/hdf5.hpp"
#include "parcella/core/pipeline.hpp"
#include "readers/cell_table.hpp"
#include "readers/tally.hpp"

namespace parcella {
namespace {

using hdf5::Node;

constexpr double kDefaultBinSpots = 50;
constexpr std::size_t kRowsPerPart = 1 << 19;

double bin_side(Input& input, double fallback = kDefaultBinSpots) {
  const double side = input.options.bin_size.value_or(fallback);
  if (side != std::floor(side))
    fail("`bin_size` is {}; for Stereo-seq it counts spots, so give a whole number", side);
  input.notes.push_back(fmt::format("bins of {0} x {0} spots (see `bin_size`)", side));
  return side;
}

/// A bin's position is its corner, as in Stereopy.
Dataset to_bins(Tally tally, Names genes, double side) {
  Tally::Result binned = std::move(tally).finish(genes.size());
  Dataset bins{.coordinates = Matrix<double>(binned.keys.size(), 2),
               .values = std::move(binned.values),
               .feature_names = std::move(genes),
               .kind = ValueKind::counts};
  bins.cell_ids.reserve(bins.size());
  for (std::size_t i = 0; i < bins.size(); ++i) {
    const auto [column, row] = square_of(binned.keys[i]);
    bins.coordinates(i, 0) = static_cast<double>(column) * side;
    bins.coordinates(i, 1) = static_cast<double>(row) * side;
    bins.cell_ids.push_back(
        fmt::format("{:.0f}_{:.0f}", bins.coordinates(i, 0), bins.coordinates(i, 1)));
  }
  return bins;
}

/// A cell's position is the mean of its rows'.
Dataset to_cells(Tally tally, Names genes) {
  Tally::Result summed = std::move(tally).finish(genes.size());
  Dataset cells{.coordinates = Matrix<double>(summed.keys.size(), 2),
                .values = std::move(summed.values),
                .feature_names = std::move(genes),
                .kind = ValueKind::counts};
  for (std::size_t i = 0; i < cells.size(); ++i) {
    for (const int axis : {0, 1})
      cells.coordinates(i, axis) = summed.extras[3 * i + axis] / summed.extras[3 * i + 2];
    cells.cell_ids.push_back(std::to_string(summed.keys[i]));
  }
  return cells;
}

/// The distance between spots in µm, from a chip's serial number.
std::optional<double> chip_pitch(const std::string& serial) {
  // The longest prefix of a family comes first. Today's numbers are one letter and five digits.
  constexpr std::pair<const char*, double> kFamilies[] = {
      {"[A-DY][0-9][0-9][0-9][0-9][0-9][A-Z]*", 0.5},
      {"[U-X][0-9][0-9][0-9][0-9][0-9][A-Z]*", 0.715},
      {"SS2*", 0.5},
      {"FP2*", 0.5},
      {"FP1*", 0.6},
      {"DP84*", 0.715},
      {"DP8*", 0.85},
      {"DP40*", 0.7},
      {"CL1*", 0.9}};
  for (const auto& [pattern, pitch] : kFamilies) {
    if (matches_any(serial, {pattern})) return pitch;
  }
  return std::nullopt;
}

struct GemHeader {
  /// From the file's x and y, which are those of the GEF file and the images, to the chip's.
  double offset[2] = {0, 0};
  double bin = 1;
  std::optional<double> pitch;  ///< µm
};

GemHeader read_gem_header(const TableFile& file) {
  GemHeader header;
  for (const std::string& line : file.preamble()) {
    const std::size_t equals = std::min(line.find('='), line.size() - 1);
    const std::string key = fold(line.substr(0, equals));
    const std::string value(
        trim(line.substr(equals + 1, line.find_first_of("\t,;", equals) - equals - 1)));
    if (matches_any(key, {"offset[xy]", "binsize"})) {
      const double number = parse_number(value, '.').value_or(std::nan(""));
      if (!std::isfinite(number) && key != "binsize")
        fail("the header's {} is not a number; correct the line", key);
      if (std::isfinite(number))
        (key == "binsize" ? header.bin : header.offset[key == "offsetx" ? 0 : 1]) = number;
    } else if (matches(key, "*chip*")) {
      header.pitch = chip_pitch(value);
    }
  }
  return header;
}

Dataset read_gem(const TableFile& file, Input& input) {
  GemHeader header = read_gem_header(file);
  if (!input.options.as_first_release) header.offset[0] = header.offset[1] = 0;
  // Coarser files count either spots or bins, so their unit is not known.
  input.set_unit("DNB", header.bin == 1 ? header.pitch : std::nullopt);
  const auto label = input.options.bin_size ? std::nullopt : file.find({"cellid", "label"});
  const double side = label ? 1 : bin_side(input, header.bin == 1 ? kDefaultBinSpots : 1);
  const auto name = file.find({"genename"});
  Selection selection{{{file.require("geneID"), As::label},
                       {file.require("x"), As::number},
                       {file.require("y"), As::number},
                       {file.find({"midcount*", "umicount*"}).value_or(0), As::number}}};
  if (name) selection.columns.emplace_back(*name, As::label);
  if (label) selection.columns.emplace_back(*label, As::number);
  Tally tally(label ? 3 : 0);
  Dictionary ids;
  Names genes;
  file.scan(selection, [&](Rows&& rows) {
    Tally::Part part(label ? 3 : 0, rows.size());
    const Categorical& id = rows.labels(0);
    Names names = id.levels;
    if (rows.size() > 0) refuse_totals(file.path(), std::string(id.text(rows.size() - 1)));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double x = rows.numbers(1)[i] + header.offset[0];
      const double y = rows.numbers(2)[i] + header.offset[1];
      if (id.codes[i] < 0) fail("the row at ({}, {}) has no geneID; remove it", x, y);
      if (std::isnan(rows.numbers(3)[i])) fail("the row at ({}, {}) has no count; remove it", x, y);
      if (name && rows.labels(4).codes[i] >= 0) names[id.codes[i]] = rows.labels(4).text(i);
      if (!label) {
        part.add(square_key(x, y, side), id.codes[i], rows.numbers(3)[i]);
        continue;
      }
      const double cell = rows.numbers(rows.columns.size() - 1)[i];
      if (!(cell >= 0 && cell < 1e15 && cell == std::floor(cell))) {
        fail(
            "the cell label at ({}, {}) is {}; give whole numbers from 0, or use bins with "
            "`bin_size`",
            x, y, cell);
      }
      double* sums = part.add(static_cast<std::uint64_t>(cell), id.codes[i], rows.numbers(3)[i]);
      sums[0] += x;
      sums[1] += y;
      sums[2] += 1;
    }
    return [&, part = std::move(part).seal(), own = id.levels, names = std::move(names)]() mutable {
      std::vector<Index> codes;
      for (std::size_t j = 0; j < own.size(); ++j) {
        codes.push_back(ids.code(own[j]));
        if (genes.size() < ids.levels().size()) genes.push_back(names[j]);
      }
      tally.merge(std::move(part), codes);
    };
  });
  Dataset cells = label ? to_cells(std::move(tally), std::move(genes))
                        : to_bins(std::move(tally), std::move(genes), side);
  if (ids.levels() != cells.feature_names) cells.feature_aliases = ids.levels();
  // The vendor's CellID is an index into an array; labels from a mask use 0 for the background.
  if (label && file.names()[*label] != "CellID") {
    input.filter_cells(
        cells, [&](std::size_t cell) { return cells.cell_ids[cell] != "0"; },
        "label 0 is the background");
  }
  return cells;
}

Names gene_names(const Node& genes) {
  return genes.at(genes.has("geneName") ? "geneName" : "gene").read_texts();
}

Names gene_ids(const Node& genes) {
  return genes.has("geneName") && genes.has("geneID") ? genes.at("geneID").read_texts() : Names();
}

/// The offsets of runs that follow each other and fill `rows` rows.
std::vector<std::int64_t> run_offsets(const Node& records, const char* length, std::size_t rows) {
  auto offsets = records.at("offset").read<std::int64_t>();
  const auto lengths = records.at(length).read<Index>();
  std::int64_t end = 0;
  for (std::size_t i = 0; i < offsets.size() && end >= 0; ++i) {
    end = (offsets[i] == end || lengths[i] == 0) && lengths[i] >= 0 ? end + lengths[i] : -1;
    offsets[i] = end - std::max(lengths[i], 0);
  }
  if (end != static_cast<std::int64_t>(rows))
    fail("'{}' does not match the {} counts; export the file again", records.path(), rows);
  offsets.push_back(end);
  return offsets;
}

void set_pitch(const Node& owner, Input& input) {
  const auto nanometres = owner.number_attribute("resolution");
  input.set_unit("DNB",
                 nanometres && *nanometres > 0 ? std::optional(*nanometres / 1000) : std::nullopt);
}

Dataset read_gef_bins(const Node& root, Input& input) {
  // Coarser levels count either spots or bins, depending on the version.
  const Node expression = root.at("geneExp/bin1/expression");
  const Node genes = root.at("geneExp/bin1/gene");
  set_pitch(expression, input);
  const double side = bin_side(input);
  const std::size_t rows = expression.at("count").size();
  const auto offsets = run_offsets(genes, "count", rows);
  const std::vector<Index> codes = first_indices(offsets.size() - 1);
  Tally tally;
  const auto count_part = [&](std::size_t first) {
    Matrix<Index> block(3, std::min(kRowsPerPart, rows - first));
    expression.at("x").read_into(block.row(0), first);
    expression.at("y").read_into(block.row(1), first);
    expression.at("count").read_into(block.row(2), first);
    Tally::Part part(0, block.cols());
    auto next = std::upper_bound(offsets.begin(), offsets.end(), static_cast<std::int64_t>(first));
    for (std::size_t i = 0; i < block.cols(); ++i) {
      while (static_cast<std::size_t>(*next) <= first + i) ++next;
      part.add(square_key(block(0, i), block(1, i), side),
               static_cast<Index>(next - offsets.begin() - 1), block(2, i));
    }
    return [&, part = std::move(part).seal()]() mutable { tally.merge(std::move(part), codes); };
  };
  std::size_t fetched = 0;
  run_pipeline([&]() -> PipelineTask {
    if (fetched >= rows) return nullptr;
    return
        [&, first = std::exchange(fetched, fetched + kRowsPerPart)] { return count_part(first); };
  });
  Dataset bins = to_bins(std::move(tally), gene_names(genes), side);
  bins.feature_aliases = gene_ids(genes);
  return bins;
}

Dataset read_gef_cells(const Node& root, Input& input) {
  const Node cell = root.at("cellBin/cell");
  const Node expression = root.at("cellBin/cellExp");
  set_pitch(root, input);
  Dataset cells{.feature_names = gene_names(root.at("cellBin/gene")),
                .feature_aliases = gene_ids(root.at("cellBin/gene")),
                .kind = ValueKind::counts};
  if (cell.has("id")) cells.cell_ids = cell.at("id").read_texts();
  const auto x = cell.at("x").read<double>();
  const auto y = cell.at("y").read<double>();
  cells.coordinates = Matrix<double>(x.size(), 2);
  for (std::size_t i = 0; i < std::min(x.size(), y.size()); ++i) {
    cells.coordinates(i, 0) = x[i];
    cells.coordinates(i, 1) = y[i];
  }
  cells.values = Values::sparse(
      cells.feature_names.size(), run_offsets(cell, "geneCount", expression.at("count").size()),
      expression.at("geneID").read<Index>(), expression.at("count").read<float>());
  return cells;
}

}  // namespace

std::optional<Source> gem_source(const TableFile& file) {
  if (!file.find({"geneid"}) || !file.find({"midcount*", "umicount*"})) return std::nullopt;
  return Source{"stereo-seq-gem", file.path(), stem_of(file.path()),
                [file](Input& input) { return read_gem(file, input); }};
}

Sources find_gef(const fs::path& path, const ReadOptions& options) {
  if (!hdf5::is_hdf5(path)) return {};
  const Node root = Node::open(path);
  if (!root.has("geneExp") && !root.has("cellBin")) return {};
  const bool reads_cells = root.has("cellBin") && !(options.bin_size && root.has("geneExp"));
  if (reads_cells && options.bin_size)
    fail("it holds only cells; leave out `bin_size`, or give the file of bins");
  return {{"stereo-seq-gef", path, stem_of(path), [path, reads_cells](Input& input) {
             return (reads_cells ? read_gef_cells : read_gef_bins)(Node::open(path), input);
           }}};
}

}  // namespace parcella
