#include "parcella/analysis/margins.hpp"

#include <cmath>
#include <ranges>
#include <set>

#include "analysis/outlines.hpp"
#include "analysis/tidy.hpp"
#include "analysis/voxels.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "parcella/core/statistics.hpp"
#include "parcella/graph/neighbors.hpp"

namespace parcella {
namespace {

using Domains = std::set<Index>;

/// The borders of one sample. Lengths are in µm where the unit is known.
class SampleBorders {
 public:
  SampleBorders(const Dataset& dataset, const Categorical& domains, const SpatialGraph& spatial,
                std::size_t sample, std::span<const Index> cells)
      : um_(dataset.um_per_unit.value_or(1)),
        points_(take_rows(dataset.coordinates, cells)),
        labels_(take(domains.codes, cells)) {
    const bool has_depth = is_volume(points_, spatial.layouts[sample]);
    if (!has_depth) points_ = Matrix<double>(points_.view().slice_cols(0, 2));
    if (spatial.spacing[sample] <= 0) return;
    if (has_depth) {
      sizes_ = voxels_.emplace(points_).cell_volumes(cells.size());
    } else {
      sizes_ =
          flat_.emplace(points_, spatial.spacing[sample], spatial.layouts[sample]).cell_areas();
    }
    trace(labels_);
    const double factor = std::pow(um_, points_.cols());
    for (double& size : sizes_) size *= factor;
  }

  const std::vector<Index>& labels() const { return labels_; }
  /// Empty where the cells span no space.
  const std::vector<double>& sizes() const { return sizes_; }

  /// The points where those domains meet another.
  Matrix<double> border_of(const Domains& inside) const {
    return points_where(
        [&](Index a, Index b) { return b >= 0 && inside.contains(a) != inside.contains(b); });
  }

  Matrix<double> edge() const {
    return points_where([](Index /*a*/, Index b) { return b < 0; });
  }

  /// From those of the sample's cells to the nearest of the points.
  std::vector<double> distances(std::span<const Index> rows, const Matrix<double>& border) const {
    std::vector<double> distances(rows.size(), kNoValue);
    if (border.empty()) return distances;
    const auto nearest = nearest_positions(take_rows(points_, rows), border, 1);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (labels_[rows[i]] >= 0) distances[i] = um_ * nearest.distances(i, 0);
    }
    return distances;
  }

  /// Of all cells, negative inside.
  std::vector<double> signed_distances(Index domain) const {
    auto found = distances(first_indices(labels_.size()), border_of({domain}));
    for (const auto [distance, label] : std::views::zip(found, labels_)) {
      if (label == domain) distance = -distance;
    }
    return found;
  }

  /// The layers from `first` to `last`: their path in the tree that spans the longest borders.
  /// Empty if no borders join them.
  std::vector<Index> layers_between(Index first, Index last) const {
    std::map<std::array<Index, 2>, std::size_t> lengths;
    for (const auto& pair : contacts_.labels) {
      if (pair[1] >= 0) ++lengths[pair];
    }
    std::map<Index, Index> next = {{last, last}};  // Prim's algorithm.
    while (!next.contains(first)) {
      std::size_t longest = 0;
      std::array<Index, 2> step{};
      for (const auto& [pair, length] : lengths) {
        if (length <= longest || next.contains(pair[0]) == next.contains(pair[1])) continue;
        longest = length;
        step = next.contains(pair[1]) ? pair : std::array{pair[1], pair[0]};
      }
      if (longest == 0) return {};
      next[step[0]] = step[1];
    }
    std::vector<Index> layers = {first};
    while (layers.back() != last) layers.push_back(next[layers.back()]);
    return layers;
  }

  /// Takes the borders between other labels instead. Returns those, with each cell that has none
  /// under that of the nearest cell that has one.
  std::vector<Index> trace(std::vector<Index> labels) {
    std::vector<Index> known;
    std::vector<Index> unknown;
    for (Index row = 0; row < std::ssize(labels); ++row) {
      (labels[row] < 0 ? unknown : known).push_back(row);
    }
    if (!known.empty() && !unknown.empty()) {
      const auto nearest =
          nearest_positions(take_rows(points_, unknown), take_rows(points_, known), 1);
      for (std::size_t i = 0; i < unknown.size(); ++i) {
        labels[unknown[i]] = labels[known[nearest.indices(i, 0)]];
      }
    }
    if (voxels_) contacts_ = voxels_->contacts(labels);
    if (flat_) contacts_ = flat_->contacts(labels);
    return labels;
  }

 private:
  Matrix<double> points_where(const std::function<bool(Index, Index)>& is_wanted) const {
    std::vector<Index> rows;
    for (const auto [row, labels] : std::views::enumerate(contacts_.labels)) {
      if (is_wanted(labels[0], labels[1])) rows.push_back(row);
    }
    return take_rows(contacts_.points, rows);
  }

  double um_;
  Matrix<double> points_;
  std::vector<Index> labels_;
  std::optional<Voxels> voxels_;
  std::optional<plane::Triangulation> flat_;
  Contacts contacts_;
  std::vector<double> sizes_;
};

void put(std::vector<double>& all, std::span<const Index> cells,
         const std::vector<double>& values) {
  for (const auto [cell, value] : std::views::zip(cells, values)) all[cell] = value;
}

/// Layer by layer, so that the depth holds where the first or the last layer leaves the section.
std::vector<double> relative_depths(SampleBorders& borders, Index first, Index last) {
  std::vector<double> depths(borders.labels().size(), kNoValue);
  const auto layers = borders.layers_between(first, last);
  if (layers.size() < 3) return depths;
  auto places = borders.labels();
  for (Index& label : places) {
    const auto layer = std::ranges::find(layers, label);
    label = layer == layers.end() ? kUnassigned : static_cast<Index>(layer - layers.begin());
  }
  const auto members = rows_by_code(borders.trace(std::move(places)), layers.size());
  Domains above = {0};
  auto top = borders.border_of(above);
  put(depths, members[0], borders.distances(members[0], top));
  for (const Index row : members[0]) depths[row] = -depths[row];
  double reached = 0;
  for (Index layer = 1; layer + 1 < std::ssize(layers); ++layer) {
    const auto& rows = members[layer];
    above.insert(layer);
    auto bottom = borders.border_of(above);
    const auto up = borders.distances(rows, top);
    const auto down = borders.distances(rows, bottom);
    std::vector<float> across;
    for (const auto [a, b] : std::views::zip(up, down)) {
      if (!std::isnan(a + b)) across.push_back(a + b);
    }
    // Not the median, since the way is too long wherever a neighbouring layer is cut off.
    const double thickness = across.empty() ? 0 : quantile(std::move(across), 0.25);
    for (const auto [row, a, b] : std::views::zip(rows, up, down)) {
      depths[row] = reached + thickness * ratio(a, a + b);
    }
    reached += thickness;
    top = std::move(bottom);
  }
  put(depths, members.back(), borders.distances(members.back(), top));
  for (const Index row : members.back()) depths[row] += reached;
  for (double& depth : depths) depth = ratio(depth, reached);
  return depths;
}

/// The position among the levels, or one past them.
Index code_of(const Categorical& domains, const std::string& name) {
  return std::ranges::find(domains.levels, name) - domains.levels.begin();
}

/// Fills in the axis's positions, by locate(borders) for each sample, and its sizes.
void locate_cells(Axis& axis, const Dataset& dataset, const Categorical& domains,
                  const SpatialGraph& spatial,
                  const std::function<std::vector<double>(SampleBorders&)>& locate) {
  axis.positions.assign(dataset.size(), kNoValue);
  axis.sizes.assign(dataset.size(), 0);
  for (const Layout layout : spatial.layouts)
    axis.is_volume.push_back(is_volume(dataset.coordinates, layout));
  const auto cells = rows_by_level(dataset.samples);
  parallel_for(cells.size(), [&](std::size_t sample) {
    SampleBorders borders(dataset, domains, spatial, sample, cells[sample]);
    put(axis.positions, cells[sample], locate(borders));
    put(axis.sizes, cells[sample], borders.sizes());
  });
}

/// Band i runs from bounds[i] to bounds[i + 1].
Categorical cut_into_bands(const std::vector<double>& positions, std::array<double, 4> bounds,
                           Names names) {
  Categorical bands{.levels = std::move(names)};
  for (const double position : positions) {
    const bool is_inside = position >= bounds[0] && position <= bounds[3];
    bands.codes.push_back(!is_inside              ? kUnassigned
                          : position < bounds[1]  ? 0
                          : position <= bounds[2] ? 1
                                                  : 2);
  }
  return bands;
}

}  // namespace

OptionTable options_of(AxisOptions& options) {
  return in_group(
      "Margins and depth",
      {{"margin", &options.margin,
        "A domain, such as a tumour, around whose border the tissue is profiled"},
       {"margin_width",
        &options.margin_width,
        "How far the invasive margin reaches to each side of the border, in µm where the unit is "
        "known. By default a round length near five cell spacings",
        {kPositive}},
       {"depth", &options.depth,
        "The first and the last layer of a layered tissue, which is profiled between them"}});
}

Table measure_distances(const Dataset& dataset, const Categorical& domains,
                        const SpatialGraph& spatial) {
  std::vector<double> to_border(dataset.size(), kNoValue);
  std::vector<double> to_edge = to_border;
  const auto cells = rows_by_level(dataset.samples);
  parallel_for(cells.size(), [&](std::size_t sample) {
    const auto& own = cells[sample];
    const SampleBorders borders(dataset, domains, spatial, sample, own);
    put(to_edge, own, borders.distances(first_indices(own.size()), borders.edge()));
    const auto members = rows_by_code(borders.labels(), domains.levels.size());
    parallel_for(members.size(), [&](std::size_t domain) {
      if (members[domain].empty()) return;
      put(to_border, take(own, members[domain]),
          borders.distances(members[domain], borders.border_of({static_cast<Index>(domain)})));
    });
  });
  Table table;
  table.set("border_distance", std::move(to_border));
  table.set("edge_distance", std::move(to_edge));
  return table;
}

double default_margin_width(const Dataset& dataset, const SpatialGraph& spatial) {
  constexpr double kSpacings = 5;
  const double spacing = median({spatial.spacing.begin(), spatial.spacing.end()});
  if (spacing <= 0) return 1;
  const double wanted = kSpacings * spacing * dataset.um_per_unit.value_or(1);
  const double power = std::pow(10, std::floor(std::log10(wanted)));
  return power * std::ranges::min({1, 2, 5, 10}, {}, [&](int digit) {
           return std::abs(std::log(digit * power / wanted));
         });
}

Axis margin_axis(const Dataset& dataset, const Categorical& domains, const SpatialGraph& spatial,
                 const std::string& domain, double width) {
  std::string in_column = domain;
  std::ranges::replace(in_column, '/', '_');  // An h5ad file takes a slash for a path.
  Axis axis{.name = "margin",
            .domain = domain,
            .position = "distance",
            .position_column = "distance_to_" + in_column,
            .band_column = in_column + "_band",
            .step = width / 2,
            .bins = {-20, 20},
            .gradient_bins = {-4, 4},
            .slope_unit = dataset.um_per_unit ? 1000.0 : 1.0};
  locate_cells(axis, dataset, domains, spatial, [&](const SampleBorders& borders) {
    return borders.signed_distances(code_of(domains, domain));
  });
  axis.bands = cut_into_bands(axis.positions, {-INFINITY, -width, width, INFINITY},
                              {"core", "invasive margin", "surroundings"});
  return axis;
}

Axis depth_axis(const Dataset& dataset, const Categorical& domains, const SpatialGraph& spatial,
                const std::string& first, const std::string& last) {
  Axis axis{.name = "depth",
            .domain = fmt::format("{} to {}", first, last),
            .position = "depth",
            .position_column = "relative_depth",
            .band_column = "depth_band",
            .step = 0.1,
            .bins = {-5, 15},
            .gradient_bins = {0, 10}};
  locate_cells(axis, dataset, domains, spatial, [&](SampleBorders& borders) {
    return relative_depths(borders, code_of(domains, first), code_of(domains, last));
  });
  axis.bands =
      cut_into_bands(axis.positions, {0, 1.0 / 3, 2.0 / 3, 1}, {"upper", "middle", "lower"});
  return axis;
}

}  // namespace parcella
