#include "cohort/split.hpp"

#include <fmt/format.h>

#include "io/anndata/anndata_file.hpp"
#include "io/anndata/anndata_writer.hpp"
#include "readers/anndata.hpp"

namespace parcella {
namespace {

using hdf5::Node;

/// A column with more levels, such as barcodes, lists only those of the part.
constexpr std::size_t kMostLevels = 1000;

/// Writes some rows of an AnnData as an AnnData of their own.
class Splitter {
 public:
  Splitter(const AnnData& input, std::size_t cells) : input_(input), cells_(cells) {
    Names paths = {"obs", "var", "X", "raw/var", "raw/X"};
    for (const std::string slot : {"layers", "obsm"}) {
      for (const std::string& name : input.names(slot))
        paths.push_back(fmt::format("{}/{}", slot, name));
    }
    for (const std::string& path : paths) {
      if (!input.has(path)) continue;
      if (path == "obs" || path.ends_with("var") || !input.names(path).empty()) {
        const auto& [index, table] = frames_[path] = {input.index(path), input.table(path)};
        if (!path.ends_with("var") &&
            (index.size() != cells || (!table.empty() && table.rows() != cells)))
          fail("'{}' does not have a row per cell; export the file again", path);
      } else if (auto array = path.starts_with("obsm/") ? input.positions(path) : std::nullopt) {
        if (array->rows() != cells)
          fail("'{}' does not have a row per cell; export the file again", path);
        positions_[path] = std::move(*array);
      } else if (input.some_values(path, 0, 0)) {
        matrices_[path];
      } else if (auto whole = input.values(path, cells)) {
        matrices_[path] = std::move(whole);
      }
    }
  }

  /// `rows` ascend.
  Values rows_of(const std::string& path, std::vector<Index> rows) {
    std::optional<Values>& whole = matrices_.at(path);
    const std::size_t begin = rows.front();
    const std::size_t end = rows.back() + 1;
    // Where the samples are interleaved, each would read most of the matrix again.
    if (!whole && end - begin > 4 * rows.size()) whole = input_.values(path, cells_);
    if (whole) return take_rows(*whole, rows);
    for (Index& row : rows) row -= static_cast<Index>(begin);
    return take_rows(input_.some_values(path, begin, end).value(), rows);
  }

  void write(const Node& root, const std::vector<Index>& rows) {
    const auto parent = [&](const fs::path& path) {
      return path.has_parent_path() ? anndata::dictionary(root, path.parent_path()) : root;
    };
    const auto name = [](const fs::path& path) { return path.filename().string(); };
    for (const auto& [path, frame] : frames_) {
      const auto kept = path.ends_with("var") ? first_indices(frame.first.size()) : rows;
      Table table;
      for (const auto& [key, column] : frame.second) {
        const auto* labels = std::get_if<Categorical>(&column);
        Column part = std::visit([&](const auto& all) { return Column(take(all, kept)); }, column);
        const bool is_pruned =
            labels != nullptr && (labels->levels.size() > kMostLevels || key == "sample");
        table.set(key, is_pruned ? to_categorical(part) : std::move(part));
      }
      anndata::write_frame(parent(path), name(path), take(frame.first, kept), table);
    }
    for (const auto& [path, array] : positions_)
      anndata::write_matrix(parent(path), name(path), take_rows(array, rows));
    for (const auto& [path, whole] : matrices_)
      anndata::write_values(parent(path), name(path), rows_of(path, rows));
  }

 private:
  const AnnData& input_;
  std::size_t cells_;
  std::map<std::string, std::pair<Names, Table>> frames_;
  std::map<std::string, Matrix<double>> positions_;
  std::map<std::string, std::optional<Values>>
      matrices_;  ///< Held if they cannot be read in parts.
};

}  // namespace

Names split_anndata(const fs::path& input, const ReadOptions& options,
                    const std::map<std::string, fs::path>& parts, Journal& journal) {
  const auto anndata = open_anndata(input, options.table, options.foreign);
  const Categorical samples = read_anndata_samples(*anndata, options);
  if (samples.levels.size() < 2 || parts.empty()) return samples.levels;
  const auto stage = journal.stage("split input");
  const auto rows = rows_by_level(samples);
  Splitter splitter(*anndata, samples.size());
  const Node with_uns = file_with_uns(*anndata, parts.begin()->second.string() + ".uns");
  std::vector<double> totals;
  if (anndata->has("uns/parcella/values/total") && anndata->has("X")) {
    for (const auto& own : rows) totals.push_back(total_of(splitter.rows_of("X", own)));
  }
  const bool is_noted = has_noted_total(*anndata, std::reduce(totals.begin(), totals.end()));
  for (std::size_t sample = 0; sample < rows.size(); ++sample) {
    const auto part = parts.find(samples.levels[sample]);
    if (part == parts.end()) continue;
    stage.progress(static_cast<double>(sample) / static_cast<double>(rows.size()));
    naming_file(part->second, [&] {
      Node root = Node::create(part->second);
      splitter.write(root, rows[sample]);
      anndata::copy_uns(with_uns, anndata::dictionary(root, "uns"), part->first);
      if (const auto note = root.find("uns/parcella/values"); note && !totals.empty()) {
        note->remove("total");
        if (is_noted) anndata::write_value(*note, "total", totals[sample]);
      }
      root.close();
    });
  }
  return samples.levels;
}

}  // namespace parcella
