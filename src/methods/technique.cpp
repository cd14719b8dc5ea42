#include "methods/technique.hpp"

#include <cmath>
#include <mutex>

#include "parcella/core/names.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/product.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/features/genes.hpp"
#include "parcella/features/gradients.hpp"
#include "parcella/features/intensities.hpp"
#include "parcella/features/pca.hpp"
#include "parcella/features/pieces.hpp"
#include "parcella/features/seams.hpp"
#include "parcella/features/stored.hpp"

namespace parcella {
namespace {

/// Stains are corrected marker by marker, at a cost that grows with the square of their number.
constexpr std::size_t kMostStains = 200;

/// What was found in one sample. Tiles and batches are per node, and empty if there are none.
struct Findings {
  std::vector<Index> tiles;
  std::vector<Index> batches;
  bool has_steps = false;
  bool has_gradient = false;
  Matrix<float> offsets;  ///< Of genes: tiles × the dataset's features.
};

/// One sample's consecutive nodes.
struct Sample {
  Sample(const Tissue& tissue, std::size_t begin, std::size_t end, double median_edge)
      : cells(std::span(tissue.cells).subspan(begin, end - begin)),
        is_all(cells.size() == tissue.size()),
        own_positions(is_all ? Matrix<double>() : Matrix<double>(tissue.coordinates, begin, end)),
        own_graph(is_all ? Graph() : island_graph(tissue.spatial.graph, begin, end)),
        positions(is_all ? tissue.coordinates : own_positions),
        graph(is_all ? tissue.spatial.graph : own_graph),
        spacing(median_edge),
        pieces(find_pieces(graph)),
        piece_count(count_labels(pieces).size()) {}

  static Graph island_graph(const Graph& graph, std::size_t begin, std::size_t end) {
    Graph part{
        {graph.offsets.begin() + begin, graph.offsets.begin() + end + 1},
        {graph.targets.begin() + graph.offsets[begin], graph.targets.begin() + graph.offsets[end]}};
    for (std::size_t& offset : part.offsets) offset -= graph.offsets[begin];
    for (Index& target : part.targets) target -= static_cast<Index>(begin);
    return part;
  }

  std::span<const Index> cells;
  bool is_all;
  Matrix<double> own_positions;
  Graph own_graph;
  const Matrix<double>& positions;
  const Graph& graph;
  double spacing;
  std::vector<Index> pieces;
  std::size_t piece_count;
};

/// The tiles that the columns name together, as "tile_x" and "tile_y" do.
std::vector<Index> named_tiles(const Sample& sample, const std::vector<Categorical>& columns) {
  std::vector<Index> tiles;
  for (const Categorical& column : columns) {
    const auto codes = take(column.codes, sample.cells);
    if (!lie_like_tiles(sample.graph, codes)) continue;
    std::vector<std::int64_t> pairs(codes.begin(), codes.end());
    for (std::size_t i = 0; i < tiles.size(); ++i) pairs[i] += std::int64_t{tiles[i]} << 32;
    tiles = to_categorical(pairs).codes;
    number_by_size(tiles);
  }
  return tiles;
}

/// A copy of the stored values that is made when the first sample needs a correction.
class Gains {
 public:
  explicit Gains(const Measurements& measured) : measured_(measured) {}

  /// Divides the cells' features by exp(logs). Samples may call it in parallel.
  void remove(std::span<const Index> cells, const Matrix<float>& logs) {
    const Values& values = measured_.values;
    std::call_once(copied_, [&] { data_.assign(values.data.begin(), values.data.end()); });
    std::vector<Index> column_of(values.cols, -1);
    for (std::size_t j = 0; j < logs.cols(); ++j)
      column_of[measured_.features[j]] = static_cast<Index>(j);
    const auto correct = [&](std::size_t i) {
      for_each_stored(values, cells[i], [&](Index feature, std::size_t at) {
        if (column_of[feature] >= 0) data_[at] *= std::exp(-logs(i, column_of[feature]));
      });
    };
    parallel_for(cells.size(), correct, kCellBlock);
  }

  void store(Values& values) {
    if (!data_.empty()) values.data = std::move(data_);
  }

 private:
  const Measurements& measured_;
  std::once_flag copied_;
  std::vector<float> data_;
};

/// Removes the steps between `tiles`, or else between the tiles of a grid that shows, and then the
/// gradient. `logs` is left corrected, and the sum of both corrections is returned.
Matrix<float> flatten(Matrix<float>& logs, const Matrix<double>& positions, const Graph& graph,
                      double spacing, std::vector<Index>& tiles, Findings& found) {
  if (tiles.empty()) tiles = find_tile_grid(logs, positions, graph, spacing);
  const Matrix<float> steps =
      tiles.empty() ? Matrix<float>() : seam_steps(logs, positions, graph, tiles);
  if (!steps.empty()) subtract_rows(logs, tiles, steps);
  Matrix<float> field = staining_gradient(logs, positions, graph);
  found.has_steps |= !steps.empty();
  found.has_gradient |= !field.empty();
  if (!field.empty()) std::ranges::transform(logs.flat(), field.flat(), logs.data(), std::minus());
  if (steps.empty()) return field;
  Matrix<float> both = take_rows(steps, tiles);
  if (!field.empty()) std::ranges::transform(both.flat(), field.flat(), both.data(), std::plus());
  return both;
}

Findings examine_stains(const Sample& sample, const Measurements& measured,
                        std::vector<Index> named, Gains& gains) {
  Findings found{std::move(named)};
  Matrix<float> logs =
      NormalizedRows(measured, sample.cells, measured.features).dense(0, sample.cells.size());
  compress_intensities(logs, logarithmic_cofactors(logs));
  const bool has_named = !found.tiles.empty();
  Index tile_count = 0;
  for (const auto& nodes : rows_by_code(sample.pieces, sample.piece_count)) {
    std::vector<Index> tiles = has_named ? take(found.tiles, nodes) : std::vector<Index>();
    number_by_size(tiles);
    Matrix<float> part = take_rows(logs, nodes);
    const Matrix<float> removed =
        flatten(part, take_rows(sample.positions, nodes), subgraph(sample.graph, nodes),
                sample.spacing, tiles, found);
    if (removed.empty()) continue;
    std::vector<Index> cells;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      std::ranges::copy(part.row(i), logs.row(nodes[i]).begin());
      cells.push_back(sample.cells[nodes[i]]);
    }
    gains.remove(cells, removed);
    if (has_named || tiles.empty()) continue;
    found.tiles.resize(logs.rows(), kUnassigned);
    for (std::size_t i = 0; i < nodes.size(); ++i) found.tiles[nodes[i]] = tile_count + tiles[i];
    tile_count += static_cast<Index>(count_labels(tiles).size());
  }
  if (sample.piece_count > 1) {
    standardize(logs);
    found.batches = pieces_as_batches(logs, sample.positions, sample.graph, sample.pieces);
  }
  return found;
}

/// Single genes are too noisy at a seam, so the steps are found among principal components.
Findings examine_genes(const Sample& sample, const Measurements& measured, ValueKind kind,
                       std::vector<Index> named, const FeatureOptions& options) {
  Findings found{std::move(named)};
  if (found.tiles.empty() && sample.piece_count < 2) return found;
  std::vector<float> scales;
  if (kind == ValueKind::counts) {
    const auto totals = cell_totals(measured.values, sample.cells, measured.features);
    scales = size_scales(totals, median(totals));
  }
  const auto genes =
      take(measured.features, variable_features({measured, sample.cells, measured.features, scales},
                                                options.variable_genes));
  const NormalizedRows rows(measured, sample.cells, genes, std::move(scales));
  const Pca pca = fit_pca(rows, FeatureOptions().components);
  Matrix<float> scores = project(rows, pca.means, pca.loadings);
  const Matrix<float> steps = found.tiles.empty()
                                  ? Matrix<float>()
                                  : seam_steps(scores, sample.positions, sample.graph, found.tiles);
  found.has_steps = !steps.empty();
  if (found.has_steps) {
    subtract_rows(scores, found.tiles, steps);
    // The loadings hold the Pareto weights once, and the way back divides by them.
    const Matrix<float> weighted = multiply(steps, pca.loadings.view().transposed());
    const auto variances = rows.thinned().moments().variances;
    found.offsets = Matrix<float>(steps.rows(), measured.values.cols);
    for (std::size_t tile = 0; tile < steps.rows(); ++tile) {
      for (std::size_t j = 0; j < genes.size(); ++j) {
        found.offsets(tile, genes[j]) =
            weighted(tile, j) * static_cast<float>(std::sqrt(variances[j]));
      }
    }
  }
  if (sample.piece_count > 1) {
    found.batches = pieces_as_batches(scores, sample.positions, sample.graph, sample.pieces);
  }
  return found;
}

/// Numbers the tiles and batches through all samples.
void gather(const std::vector<Findings>& found, const std::vector<std::size_t>& starts,
            Tissue& tissue) {
  TileOffsets offsets;
  std::vector<float> offset_rows;
  Index tile_count = 0;
  tissue.batches = {};
  tissue.batches.codes.reserve(tissue.size());
  for (std::size_t sample = 0; sample < found.size(); ++sample) {
    const auto& [tiles, batches, has_steps, has_gradient, own_offsets] = found[sample];
    auto& levels = tissue.batches.levels;
    for (std::size_t i = 0; i < starts[sample + 1] - starts[sample]; ++i) {
      tissue.batches.codes.push_back(static_cast<Index>(levels.size()) +
                                     (batches.empty() ? 0 : batches[i]));
    }
    levels.resize(levels.size() + std::max<std::size_t>(1, count_labels(batches).size()),
                  tissue.samples.levels[sample]);

    if (!tiles.empty()) tissue.tiles.resize(tissue.size(), kUnassigned);
    if (!own_offsets.empty()) offsets.tiles.resize(tissue.input_size, kUnassigned);
    const auto first_row = static_cast<Index>(offset_rows.size() / tissue.measured.values.cols);
    for (std::size_t i = 0; i < tiles.size(); ++i) {
      const std::size_t node = starts[sample] + i;
      if (tiles[i] >= 0) tissue.tiles[node] = tile_count + tiles[i];
      if (!own_offsets.empty()) offsets.tiles[tissue.cells[node]] = first_row + tiles[i];
    }
    tile_count += static_cast<Index>(count_labels(tiles).size());
    offset_rows.insert(offset_rows.end(), own_offsets.flat().begin(), own_offsets.flat().end());
  }
  if (offset_rows.empty()) return;
  const std::size_t width = tissue.measured.values.cols;
  offsets.offsets = {offset_rows.size() / width, width, std::move(offset_rows)};
  tissue.measured.offsets = std::make_shared<const TileOffsets>(std::move(offsets));
}

void report(const std::vector<Findings>& found, const Tissue& tissue, Journal& journal) {
  const auto tell = [&](const char* key, std::string_view what, const auto& has) {
    const auto count = static_cast<std::size_t>(std::ranges::count_if(found, has));
    if (count == 0) return;
    journal.record(key, count,
                   fmt::format("{} in {} (`batch_correction=off` overrides this)", what,
                               counted(count, "sample")));
  };
  tell("samples_with_seams", "Seams: steps between tiles removed", &Findings::has_steps);
  tell("samples_with_gradients", "Staining gradients: removed", &Findings::has_gradient);
  tell("samples_with_pieces", fmt::format("Pieces: {} batches", tissue.batches.levels.size()),
       [](const Findings& one) { return count_labels(one.batches).size() > 1; });
}

}  // namespace

void remove_technique(Tissue& tissue, const Dataset& dataset, const FeatureOptions& options,
                      Journal& journal) {
  std::vector<Categorical> columns;
  auto names = dataset.annotations.names();
  std::ranges::sort(names);
  for (const std::string& name : names) {
    if (names_tiles(name)) columns.push_back(to_categorical(dataset.annotations.at(name)));
  }
  const bool corrects = (options.batch_correction == BatchCorrection::automatic ||
                         options.batch_correction == BatchCorrection::on) &&
                        tissue.kind != ValueKind::embedding && tissue.kind != ValueKind::cell_types;
  const Measurements& measured = tissue.measured;
  const bool are_stains = tissue.kind == ValueKind::intensities;
  std::vector<std::size_t> starts{0};
  for (const std::size_t size : count_labels(tissue.samples.codes))
    starts.push_back(starts.back() + size);

  Gains gains(measured);
  std::vector<Findings> found(tissue.samples.levels.size());
  parallel_for(found.size(), [&](std::size_t s) {
    if ((!corrects && columns.empty()) || tissue.spatial.layouts[s] == Layout::volume) return;
    const Sample sample(tissue, starts[s], starts[s + 1], tissue.spatial.spacing[s]);
    auto named = named_tiles(sample, columns);
    if (!corrects || sample.piece_count == 0 ||
        (are_stains && measured.features.size() > kMostStains)) {
      found[s] = {std::move(named)};
    } else if (are_stains) {
      found[s] = examine_stains(sample, measured, std::move(named), gains);
    } else {
      found[s] = examine_genes(sample, measured, tissue.kind, std::move(named), options);
    }
  });
  gains.store(tissue.measured.values);
  gather(found, starts, tissue);
  report(found, tissue, journal);
}

}  // namespace parcella
