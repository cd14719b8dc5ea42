#include <cmath>

#include "core/text_index.hpp"
#include "readers/cell_table.hpp"
#include "readers/patches.hpp"
#include "readers/tally.hpp"

namespace parcella {
namespace {

/// 10x's own threshold on a transcript's quality value.
constexpr double kLeastQuality = 20;
constexpr std::size_t kParts = kPatchParts * kPatchParts;

/// The gene, x and y, if it is a table of transcripts.
std::optional<Selection> select_columns(const TableFile& file) {
  for (const auto& [gene, x, y] :
       {std::array{"featurename", "xlocation", "ylocation"}, {"gene", "globalx", "globaly"}}) {
    const auto columns = std::array{file.find({gene}), file.find({x}), file.find({y})};
    if (columns[0] && columns[1] && columns[2]) {
      return Selection{
          {{*columns[0], As::label}, {*columns[1], As::number}, {*columns[2], As::number}}};
    }
  }
  return std::nullopt;
}

std::size_t part_of(double position, double side) {
  const double within = position / side - static_cast<double>(round_down(position / side));
  return std::min(static_cast<std::size_t>(within * kPatchParts), kPatchParts - 1);
}

Tally::Result count_transcripts(const TableFile& file, Selection selection, double side,
                                Names& genes, Input& input) {
  const auto quality = file.find({"qv"});
  if (quality) selection.columns.emplace_back(*quality, As::number);
  Tally tally(kParts);
  Dictionary kept;
  Dictionary controls;
  std::size_t poor = 0;
  file.scan(selection, [&](Rows&& rows) {
    Tally::Part part(kParts, rows.size());
    const Categorical& gene = rows.labels(0);
    std::vector<char> are_controls;
    for (const std::string& name : gene.levels) are_controls.push_back(is_control(name) ? 1 : 0);
    std::size_t skipped = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (gene.codes[i] < 0 || (quality && rows.numbers(3)[i] < kLeastQuality)) {
        ++skipped;
      } else if (are_controls[gene.codes[i]] == 0) {
        const double x = rows.numbers(1)[i];
        const double y = rows.numbers(2)[i];
        double* parts = part.add(square_key(x, y, side), gene.codes[i], 1);
        ++parts[part_of(y, side) * kPatchParts + part_of(x, side)];
      }
    }
    return
        [&, part = std::move(part).seal(), names = gene.levels, are_controls, skipped]() mutable {
          std::vector<Index> codes;
          for (std::size_t j = 0; j < names.size(); ++j)
            codes.push_back((are_controls[j] != 0 ? controls : kept).code(names[j]));
          tally.merge(std::move(part), codes);
          poor += skipped;
        };
  });
  input.omit("features", controls.release(), "controls");
  if (poor > 0)
    input.omissions.push_back({"transcripts", poor, "no gene, or a quality value (qv) below 20"});
  genes = kept.release();
  for (const std::string& gene : genes) refuse_totals(file.path(), gene);
  return std::move(tally).finish(genes.size());
}

Dataset read_transcripts(const fs::path& path, Input& input) {
  const TableFile file(path, input.options.foreign);
  const auto selection = select_columns(file);
  if (!selection)
    fail(
        "it has no columns of genes and positions as Xenium and MERSCOPE name them; give the "
        "instrument's own file");
  input.set_unit("um", 1);
  const double side = input.options.bin_size.value_or(kPatchSide);
  input.notes.push_back(
      fmt::format("transcripts are counted in patches of {} µm (see `bin_size`)", side));
  Dataset patches{.kind = ValueKind::counts};
  Tally::Result counted = count_transcripts(file, *selection, side, patches.feature_names, input);
  const auto& keys = counted.keys;
  if (keys.empty()) fail("it has no transcript of a gene; check that the export is complete");
  patches.values = std::move(counted.values);

  const auto by_row = [](std::uint64_t a, std::uint64_t b) {
    return square_of(a).second < square_of(b).second;
  };
  const auto [lowest, highest] = std::minmax_element(keys.begin(), keys.end(), by_row);
  const std::int64_t left = square_of(keys.front()).first;
  const std::int64_t top = square_of(*lowest).second;
  Matrix<float> signal = make_signal_grid(square_of(*highest).second - top + 1,
                                          square_of(keys.back()).first - left + 1);
  patches.coordinates = Matrix<double>(keys.size(), 2);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const auto [column, row] = square_of(keys[i]);
    patches.cell_ids.push_back(fmt::format("{}_{}", column, row));
    patches.coordinates(i, 0) = (static_cast<double>(column) + 0.5) * side;
    patches.coordinates(i, 1) = (static_cast<double>(row) + 0.5) * side;
    for (std::size_t part = 0; part < kParts; ++part) {
      signal((row - top) * kPatchParts + part / kPatchParts,
             (column - left) * kPatchParts + part % kPatchParts) =
          static_cast<float>(counted.extras[i * kParts + part]);
    }
  }
  counted.extras = {};
  const Matrix<float> shares = tissue_shares(std::move(signal));
  keep_tissue(
      patches,
      [&](std::size_t i) {
        return shares(square_of(keys[i]).second - top, square_of(keys[i]).first - left);
      },
      input);
  return patches;
}

}  // namespace

bool holds_transcripts(const TableFile& file) {
  return select_columns(file).has_value();
}

Source transcripts_source(const fs::path& path, std::string name) {
  return {"transcripts", path, std::move(name),
          [path](Input& input) { return read_transcripts(path, input); }};
}

}  // namespace parcella
