#include "parcella/analysis/shapes.hpp"

#include <cmath>
#include <numeric>
#include <ranges>

#include "analysis/necks.hpp"
#include "analysis/outlines.hpp"
#include "analysis/plane.hpp"
#include "analysis/tidy.hpp"
#include "analysis/voxels.hpp"
#include "parcella/analysis/composition.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/linear_algebra.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

/// A connected component of one domain, of any size. Lengths are in coordinate units.
struct Piece {
  Index domain = 0;
  std::vector<Index> members;  ///< Positions among the sample's cells.
  std::vector<Polygon> outline;
  Point3 center = {0, 0, kNoValue};
  double area = kNoValue;
  double perimeter = kNoValue;
  Count holes = 0;
  double elongation = kNoValue;
  double thickness = kNoValue;
  double thickness_iqr = kNoValue;
  double volume = kNoValue;
  bool at_edge = false;
};

struct Sample {
  std::vector<Index> cells;
  Matrix<double> points;
  double spacing = 0;
  bool is_volume = false;
  std::vector<Index> labels;  ///< Each cell's piece.
  std::vector<Piece> pieces;  ///< By falling size.
};

/// The centre, and the longest axis over the shortest of the ellipse with the cells' spread.
void measure_spread(const Sample& sample, Piece& piece) {
  const auto points = take_rows(sample.points, piece.members);
  for (std::size_t axis = 0; axis < points.cols(); ++axis) {
    double sum = 0;
    for (std::size_t row = 0; row < points.rows(); ++row) sum += points(row, axis);
    piece.center[axis] = sum / points.rows();
  }
  Matrix<float> centered(points.rows(), sample.is_volume ? 3 : 2);
  for (std::size_t row = 0; row < points.rows(); ++row) {
    for (std::size_t axis = 0; axis < centered.cols(); ++axis) {
      centered(row, axis) = points(row, axis) - piece.center[axis];
    }
  }
  const auto variances = symmetric_eigen(covariance(centered)).values;
  // A cell has a width of its own, or a single file of them would be infinitely long.
  const double own = sample.spacing * sample.spacing / 12;
  piece.elongation = std::sqrt(ratio(variances.front() + own, variances.back() + own));
}

void measure_outline(Piece& piece, double spacing, std::size_t min_cells) {
  piece.area = piece.perimeter = 0;
  plane::for_each_ring(piece.outline, [&](const Ring& ring) {
    piece.area += plane::signed_area(ring);
    piece.perimeter += plane::perimeter(ring);
  });
  for (const Polygon& polygon : piece.outline) piece.holes += polygon.holes.size();
  if (piece.members.size() < min_cells) return;
  const auto widths = plane::cross_sections(piece.outline, spacing, min_cells * spacing * spacing);
  if (widths.empty()) return;
  piece.thickness = median(widths);
  piece.thickness_iqr = quantile(widths, 0.75) - quantile(widths, 0.25);
}

void gather_pieces(Sample& sample, const Categorical& domains) {
  const std::size_t count = number_by_size(sample.labels);
  sample.pieces.clear();
  for (auto& members : rows_by_code(sample.labels, count)) {
    sample.pieces.push_back({domains.codes[sample.cells[members[0]]], std::move(members)});
  }
}

/// Gives the parts of pieces that have necks labels of their own. Returns whether there were any.
bool split_pieces(Sample& sample, const std::vector<std::vector<Polygon>>& outlines,
                  const Matrix<double>& flat, const Graph& spatial, std::size_t min_cells) {
  std::vector<std::vector<Index>> parts(outlines.size());
  parallel_for(parts.size(), [&](std::size_t at) {
    const auto& members = sample.pieces[at].members;
    if (members.size() < 2 * min_cells) return;
    const auto graph = [&] { return subgraph(spatial, take(sample.cells, members)); };
    parts[at] =
        split_at_necks(take_rows(flat, members), outlines[at], graph, sample.spacing, min_cells);
  });
  auto labels = static_cast<Index>(parts.size());
  for (std::size_t at = 0; at < parts.size(); ++at) {
    if (parts[at].empty()) continue;
    for (const auto [member, part] : std::views::zip(sample.pieces[at].members, parts[at])) {
      sample.labels[member] = labels + part;
    }
    labels += std::ranges::max(parts[at]) + 1;
  }
  return labels > std::ssize(parts);
}

void measure_flat(Sample& sample, const Categorical& domains, const Graph& spatial, Layout layout,
                  std::size_t min_cells) {
  const Matrix<double> flat(sample.points.view().slice_cols(0, 2));
  const plane::Triangulation tissue(flat, sample.spacing, layout);
  auto outlines = tissue.outlines(sample.labels, sample.pieces.size());
  if (split_pieces(sample, outlines, flat, spatial, min_cells)) {
    gather_pieces(sample, domains);
    outlines = tissue.outlines(sample.labels, sample.pieces.size());
  }
  for (const Index cell : tissue.outermost_cells()) {
    if (sample.labels[cell] >= 0) sample.pieces[sample.labels[cell]].at_edge = true;
  }
  parallel_for(
      outlines.size(),
      [&](std::size_t at) {
        sample.pieces[at].outline = std::move(outlines[at]);
        measure_outline(sample.pieces[at], sample.spacing, min_cells);
      },
      8);
}

void measure_volume(Sample& sample) {
  const Voxels voxels(sample.points);
  const auto volumes = voxels.cell_volumes(sample.cells.size());
  for (Piece& piece : sample.pieces) {
    piece.volume = std::ranges::fold_left(take(volumes, piece.members), 0.0, std::plus());
  }
  // Unassigned cells are tissue, so they get a label too.
  auto labels = sample.labels;
  const auto unassigned = static_cast<Index>(sample.pieces.size());
  std::ranges::replace(labels, kUnassigned, unassigned);
  for (const auto [piece, other] : voxels.contacts(labels).labels) {
    if (other < 0 && piece != unassigned) sample.pieces[piece].at_edge = true;
  }
}

/// Each cell's connected piece of a domain, numbered within its sample.
std::vector<Index> find_pieces(const Categorical& samples, const Categorical& domains,
                               const Graph& spatial) {
  auto pieces = connected_components(spatial, domains.codes);
  std::vector<Index> counts(samples.levels.size());
  std::vector<Index> numbers;
  for (std::size_t cell = 0; cell < pieces.size(); ++cell) {
    if (pieces[cell] == std::ssize(numbers)) numbers.push_back(counts[samples.codes[cell]]++);
    if (pieces[cell] >= 0) pieces[cell] = numbers[pieces[cell]];
  }
  return pieces;
}

void measure_sample(Sample& sample, const Categorical& domains, const Graph& spatial, Layout layout,
                    std::size_t min_cells) {
  gather_pieces(sample, domains);
  sample.is_volume = is_volume(sample.points, layout);
  if (sample.spacing > 0 && sample.is_volume) measure_volume(sample);
  if (sample.spacing > 0 && !sample.is_volume)
    measure_flat(sample, domains, spatial, layout, min_cells);
  for (Piece& piece : sample.pieces) {
    if (piece.members.size() >= min_cells) measure_spread(sample, piece);
  }
}

/// Adds `name` and its share of each sample to the composition.
void add_amounts(Table& composition, const std::string& name, const std::vector<Sample>& samples,
                 double Piece::* amount, double factor) {
  const std::size_t domains = composition.rows() / samples.size();
  std::vector<double> amounts;
  std::vector<double> shares;
  for (const Sample& sample : samples) {
    std::vector<double> sums(domains);
    for (const Piece& piece : sample.pieces) sums[piece.domain] += factor * piece.*amount;
    const double total = std::accumulate(sums.begin(), sums.end(), 0.0);
    for (const double sum : sums) {
      amounts.push_back(total > 0 ? sum : kNoValue);
      shares.push_back(ratio(sum, total));
    }
  }
  composition.set(name, std::move(amounts));
  composition.set(name + "_share", std::move(shares));
}

void divide_positions(Piece& piece, double unit) {
  const auto divide = [&](auto& point) {
    for (double& coordinate : point) coordinate /= unit;
  };
  divide(piece.center);
  for (Polygon& polygon : piece.outline) {
    std::for_each(polygon.shell.begin(), polygon.shell.end(), divide);
    for (Ring& hole : polygon.holes) std::for_each(hole.begin(), hole.end(), divide);
  }
}

}  // namespace

OptionTable options_of(ShapeOptions& options) {
  return {
      {"min_instance_cells", &options.min_cells, "The fewest cells that make an instance", {{1}}},
  };
}

Shapes measure_shapes(const Dataset& dataset, const Categorical& domains,
                      const SpatialGraph& spatial, const ShapeOptions& options) {
  check_ranges(options);
  const std::size_t min_cells = options.min_cells;
  const auto cells = rows_by_level(dataset.samples);
  const auto pieces = find_pieces(dataset.samples, domains, spatial.graph);
  std::vector<Sample> samples(cells.size());
  parallel_for(samples.size(), [&](std::size_t at) {
    samples[at] = {cells[at], take_rows(dataset.coordinates, cells[at]), spatial.spacing[at]};
    samples[at].labels = take(pieces, cells[at]);
    measure_sample(samples[at], domains, spatial.graph, spatial.layouts[at], min_cells);
  });

  const double um = dataset.um_per_unit.value_or(1);
  const Text unit = length_unit(dataset.um_per_unit);
  Shapes shapes{.composition = cell_composition(dataset.samples, domains),
                .cell_instances = std::vector<Index>(dataset.size(), kUnassigned)};
  add_amounts(shapes.composition, "area", samples, &Piece::area, um * um);
  add_amounts(shapes.composition, "volume", samples, &Piece::volume, um * um * um);
  std::vector<Count> counts(shapes.composition.rows());
  TidyRows<Count, Text, Text, Count, double, double, double, double, double, Count, double, double,
           double, double, Text, Count>
      rows({"instance", "sample", "domain", "n_cells", "x", "y", "z", "area", "perimeter",
            "n_holes", "elongation", "thickness", "thickness_iqr", "volume", "length_unit",
            "at_edge"});
  for (Index at = 0; at < static_cast<Index>(samples.size()); ++at) {
    Sample& sample = samples[at];
    shapes.to_pixels.push_back(map_to_pixels(dataset, cells[at]));
    std::stable_sort(sample.pieces.begin(), sample.pieces.end(),
                     [](const Piece& a, const Piece& b) { return a.domain < b.domain; });
    for (Piece& piece : sample.pieces) {
      if (piece.members.size() < min_cells) continue;
      for (const Index member : piece.members) {
        shapes.cell_instances[sample.cells[member]] = shapes.instances.size();
      }
      divide_positions(piece, input_unit(dataset, at));
      shapes.instances.push_back({at, piece.domain, std::move(piece.outline)});
      ++counts[at * domains.levels.size() + piece.domain];
      rows.add(shapes.instances.size(), dataset.samples.levels[at], domains.levels[piece.domain],
               piece.members.size(), piece.center[0], piece.center[1], piece.center[2],
               um * um * piece.area, um * piece.perimeter, piece.holes, piece.elongation,
               um * piece.thickness, um * piece.thickness_iqr, um * um * um * piece.volume, unit,
               piece.at_edge);
    }
  }
  shapes.measures = rows.finish();
  shapes.composition.set("n_instances", std::move(counts));
  shapes.composition.set("length_unit", std::vector<Text>(shapes.composition.rows(), unit));
  return shapes;
}

Table instance_expression(const Shapes& shapes, const Expression& expression,
                          std::span<const Index> features) {
  const auto members = rows_by_code(shapes.cell_instances, shapes.instances.size());
  const auto sums = sum_rows(take_columns(expression.values, features), members);
  const Categorical samples = to_categorical(shapes.measures.at("sample"));
  const Categorical domains = to_categorical(shapes.measures.at("domain"));
  TidyRows<Count, Code, Code, Code, double> rows(
      {"instance", "sample", "domain", "feature", "mean"});
  for (std::size_t at = 0; at < members.size(); ++at) {
    for (std::size_t feature = 0; feature < features.size(); ++feature) {
      rows.add(at + 1, samples.codes[at], domains.codes[at], feature,
               sums(at, feature) / members[at].size());
    }
  }
  return rows.finish({samples.levels, domains.levels, take(expression.names, features)});
}

}  // namespace parcella
