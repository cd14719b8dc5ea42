#include <cmath>
#include <limits>

#include "io/geojson.hpp"
#include "parcella/core/error.hpp"
#include "readers/reader.hpp"
#include "readers/tally.hpp"

namespace parcella {
namespace {

/// The cells in a usual square of the grid on which cores are traced: about 30 µm of tissue.
constexpr double kCellsPerSquare = 8;
/// A piece with less than this share of a usual core's cells is debris.
constexpr double kSmallestCore = 0.05;
/// Pieces that fit into a box this many times a usual core's are one broken core.
constexpr double kWidestCore = 1.25;
constexpr std::size_t kMostCores = 5000;

struct Piece {
  Point low{std::numeric_limits<double>::max(), std::numeric_limits<double>::max()};
  Point high{std::numeric_limits<double>::lowest(), std::numeric_limits<double>::lowest()};
  std::size_t cells = 0;

  void include(const Piece& other) {
    for (const int axis : {0, 1}) {
      low[axis] = std::min(low[axis], other.low[axis]);
      high[axis] = std::max(high[axis], other.high[axis]);
    }
    cells += other.cells;
  }
  double side() const { return std::max(high[0] - low[0], high[1] - low[1]); }
  double centre(int axis) const { return (low[axis] + high[axis]) / 2; }
  double distance_to(const Piece& other) const {
    return std::hypot(centre(0) - other.centre(0), centre(1) - other.centre(1));
  }
};

struct Grid {
  KeyIndex index;
  std::vector<Piece> squares;
  std::vector<Index> square_of_cell;
};

Grid lay_grid(const std::vector<Point>& cells, double side) {
  Grid grid;
  for (const Point& cell : cells) {
    grid.square_of_cell.push_back(grid.index.number(square_key(cell[0], cell[1], side)));
    grid.squares.resize(grid.index.keys().size());
    grid.squares[grid.square_of_cell.back()].include({cell, cell, 1});
  }
  return grid;
}

/// The value of the piece that holds the median cell, when pieces are sorted by that value.
template <class Value>
double usual(const std::vector<Piece>& pieces, const Value& value) {
  std::vector<std::pair<double, std::size_t>> sorted;
  std::size_t left = 0;
  for (const Piece& piece : pieces) {
    sorted.emplace_back(std::invoke(value, piece), piece.cells);
    left += piece.cells;
  }
  std::sort(sorted.begin(), sorted.end());
  std::size_t passed = 0;
  for (const auto& [number, cells] : sorted) {
    passed += cells;
    if (2 * passed >= left) return number;
  }
  return 0;
}

/// The squares' side follows from the cells' density, so the unit does not matter.
Grid fit_grid(std::vector<Point>& cells) {
  Piece all;
  for (const Point& cell : cells) all.include({cell, cell, 1});
  for (Point& cell : cells) cell = {cell[0] - all.low[0], cell[1] - all.low[1]};
  const double extent = all.side() > 0 ? all.side() : 1;
  double side = extent * std::sqrt(kCellsPerSquare / static_cast<double>(cells.size()));
  for (int round = 0; round < 3; ++round) {
    side = std::max(
        1e-8 * extent,
        side * std::sqrt(kCellsPerSquare / usual(lay_grid(cells, side).squares, &Piece::cells)));
  }
  return lay_grid(cells, side);
}

/// Joins touching squares into pieces. A square with one cell joins nothing, so that stray cells
/// build no bridge.
std::vector<Piece> trace_pieces(const Grid& grid, std::vector<Index>& piece_of_square) {
  std::vector<Piece> pieces;
  piece_of_square.assign(grid.squares.size(), kUnassigned);
  for (std::size_t seed = 0; seed < grid.squares.size(); ++seed) {
    if (piece_of_square[seed] >= 0) continue;
    piece_of_square[seed] = static_cast<Index>(pieces.size());
    Piece& piece = pieces.emplace_back();
    for (std::vector<std::size_t> open{seed}; !open.empty();) {
      const std::size_t square = open.back();
      open.pop_back();
      piece.include(grid.squares[square]);
      const auto [column, row] = square_of(grid.index.keys()[square]);
      for (int step = 0; step < 9 && grid.squares[square].cells > 1; ++step) {
        const std::int64_t next_row = row + step / 3 - 1;
        const Index next = grid.index.find(square_key(column + step % 3 - 1, next_row, 1));
        if (next < 0 || piece_of_square[next] >= 0 || grid.squares[next].cells < 2) continue;
        piece_of_square[next] = piece_of_square[seed];
        open.push_back(next);
      }
    }
  }
  return pieces;
}

/// Returns the cores, and gives each piece its own or the nearest.
std::vector<Piece> gather_cores(const std::vector<Piece>& pieces,
                                std::vector<Index>& core_of_piece) {
  const double least = kSmallestCore * usual(pieces, &Piece::cells);
  const double widest = kWidestCore * usual(pieces, &Piece::side);
  std::vector<Index> order = first_indices(pieces.size());
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return pieces[a].cells > pieces[b].cells; });
  std::vector<Piece> cores;
  core_of_piece.resize(pieces.size());
  for (const Index index : order) {
    const Piece& piece = pieces[index];
    const auto nearest =
        std::min_element(cores.begin(), cores.end(), [&](const Piece& a, const Piece& b) {
          return a.distance_to(piece) < b.distance_to(piece);
        });
    core_of_piece[index] = static_cast<Index>(nearest - cores.begin());
    if (static_cast<double>(piece.cells) < least) continue;
    Piece both = piece;
    if (!cores.empty()) both.include(*nearest);
    if (!cores.empty() && both.side() <= std::max(widest, nearest->side())) {
      *nearest = both;
      continue;
    }
    if (cores.size() == kMostCores)
      fail("it falls into more than {} pieces, so it is no microarray; leave out `split_cores`",
           kMostCores);
    core_of_piece[index] = static_cast<Index>(cores.size());
    cores.push_back(piece);
  }
  return cores;
}

/// Each core's row or column: a gap of half a core between centres starts the next.
std::vector<std::size_t> lines_along(const std::vector<Piece>& cores, int axis) {
  std::vector<Index> order = first_indices(cores.size());
  std::sort(order.begin(), order.end(),
            [&](Index a, Index b) { return cores[a].centre(axis) < cores[b].centre(axis); });
  const double gap = usual(cores, &Piece::side) / 2;
  std::vector<std::size_t> lines(cores.size(), 0);
  for (std::size_t i = 1; i < order.size(); ++i) {
    lines[order[i]] =
        lines[order[i - 1]] +
        (cores[order[i]].centre(axis) - cores[order[i - 1]].centre(axis) > gap ? 1 : 0);
  }
  return lines;
}

std::string row_letters(std::size_t row) {
  std::string letters = row < 26 ? "" : row_letters(row / 26 - 1);
  return letters += static_cast<char>('A' + row % 26);
}

/// The cores of one slide, named "A1", "A2", ... by row and column.
Categorical find_cores(std::vector<Point> cells) {
  const Grid grid = fit_grid(cells);
  std::vector<Index> piece_of_square;
  std::vector<Index> core_of_piece;
  const std::vector<Piece> cores = gather_cores(trace_pieces(grid, piece_of_square), core_of_piece);
  const auto columns = lines_along(cores, 0);
  const auto rows = lines_along(cores, 1);
  std::vector<Index> order = first_indices(cores.size());
  std::sort(order.begin(), order.end(), [&](Index a, Index b) {
    return std::tuple(rows[a], columns[a], cores[a].low) <
           std::tuple(rows[b], columns[b], cores[b].low);
  });
  Categorical named;
  std::vector<Index> code(cores.size());
  for (const Index core : order) {
    code[core] = static_cast<Index>(named.levels.size());
    named.levels.push_back(fmt::format("{}{}", row_letters(rows[core]), columns[core] + 1));
  }
  make_distinct(named.levels);
  for (const Index square : grid.square_of_cell)
    named.codes.push_back(code[core_of_piece[piece_of_square[square]]]);
  return named;
}

}  // namespace

void split_cores(Dataset& dataset, Input& input) {
  const Categorical slides = dataset.samples;
  dataset.samples.levels.clear();
  const auto cells = rows_by_level(slides);
  for (std::size_t slide = 0; slide < cells.size(); ++slide) {
    std::vector<Point> points;
    for (const Index cell : cells[slide])
      points.push_back({dataset.coordinates(cell, 0), dataset.coordinates(cell, 1)});
    const Categorical cores = find_cores(std::move(points));
    const auto first = static_cast<Index>(dataset.samples.levels.size());
    for (std::size_t i = 0; i < cores.size(); ++i)
      dataset.samples.codes[cells[slide][i]] = first + cores.codes[i];
    for (const std::string& core : cores.levels)
      dataset.samples.levels.push_back(fmt::format("{}_{}", slides.levels[slide], core));
    if (cores.levels.size() == 1) {
      input.warnings.push_back(fmt::format(
          "'{}' is one piece of tissue, so `split_cores` found one core", slides.levels[slide]));
    }
  }
  make_distinct(dataset.samples.levels);
  input.notes.push_back(fmt::format("{} cores, each a sample named after its row and column",
                                    dataset.samples.levels.size()));
}

}  // namespace parcella
